"""Java reads the suite's tables as before, or as after its own compaction, once cpaimon has maintained them."""

import pytest
from conformance.lib.harness.sweep import CHANGED_BY_COMPACTION, list_tables, sweep
from support.write_jobs import sample


@pytest.mark.filterwarnings("ignore::cpaimon.ReadWarning")
def test_java_reads_maintained_tables_alike(tmp_path):
    tables = list_tables()
    names = CHANGED_BY_COMPACTION | {tables[i - 1] for i in sample(len(tables), 100, "sweep with Java")}
    tally = sweep(tmp_path, sorted(names), with_java=True)
    assert tally["failures"] == 0
    assert tally["that Java's compaction changes"] == len(CHANGED_BY_COMPACTION)
    assert tally["reads by Java"] > 0.8 * len(names)
