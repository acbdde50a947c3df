"""Other projects' tables are sound, but for those that came without their data files."""

import cpaimon
from support.paths import CORPUS


def test_only_tables_without_their_data_files_have_faults():
    roots = [path.parent for path in CORPUS.rglob("schema") if path.is_dir() and "branch" not in path.parts]
    found = {root.name: {fault.kind for fault in cpaimon.open_table(root).check(deep=True).faults} for root in roots}
    assert len(roots) > 70
    assert {name: kinds for name, kinds in found.items() if kinds} == {
        "append_table_with_tag": {"lost"},
        "pk_dv_index_in_data_with_external": {"lost"},
        "pk_dv_index_not_in_data_with_external": {"lost"},
    }
