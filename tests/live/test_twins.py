"""Java reads alike the tables that it wrote, that cpaimon wrote, and that both wrote in turns."""

import pytest
from conformance.lib.harness.generate.features import Features
from conformance.lib.harness.twins import ours
from conformance.lib.harness.twins.run import run
from conformance.lib.harness.twins.triplet import OUR_STEPS

SMALL = frozenset({"empty", "medium", "large"})


def test_java_reads_twins_alike(tmp_path):
    tally = run(tmp_path, 1, range(8), Features(without=SMALL))
    assert (tally["tables passed"], tally["tables failed"]) == (8, 0)
    assert tally[OUR_STEPS + "write"] > 8 and tally["filtered reads"] > 8


@pytest.mark.parametrize("lie", [{"changes": []}, {"options": {"metadata.stats-keep-first-n-columns": "0"}}])
def test_a_writer_that_does_otherwise_is_found_out(tmp_path, monkeypatch, lie):
    write = ours.ACTIONS["write"]
    monkeypatch.setitem(ours.ACTIONS, "write", lambda target, step: write(target, step | lie))
    plain = Features(frozenset({"append", "tiny"}), frozenset({"compaction", "small-blocks", "deletion-vectors"}))
    assert run(tmp_path, 1, range(1), plain)["tables failed"] == 1
