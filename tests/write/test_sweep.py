"""The suite's tables give Java's recorded answers after they are compacted, expired and cleaned."""

import cpaimon
import pytest
from conformance.lib.harness.sweep import list_tables, sweep
from support.write_jobs import sample

pytestmark = pytest.mark.filterwarnings("ignore::cpaimon.ReadWarning")


def test_maintained_tables_have_the_same_rows(tmp_path):
    tables = list_tables()
    tally = sweep(tmp_path, [tables[i - 1] for i in sample(len(tables), 60, "sweep")], with_java=False)
    assert tally["failures"] == 0
    assert tally["compacted"] > 0.8 * tally["tables"] and tally["recorded answers"] > tally["tables"]


def test_a_compaction_that_loses_rows_is_found_out(tmp_path, monkeypatch):
    monkeypatch.setattr(cpaimon.Table, "compact", lambda table, **_: table.overwrite([], {}))
    assert sweep(tmp_path, ["merge.rescaled"], with_java=False)["failures"] > 0
