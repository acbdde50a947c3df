"""Java reads what deletes and updates leave, streams their changes, and goes on writing."""

from collections import Counter
from types import SimpleNamespace

import cpaimon
import pytest
from conformance.lib.harness import jvm
from support.modify_model import KINDS, NAMES, Model, as_counter, create, replayed, rows_in


@pytest.fixture(scope="module")
def java():
    worker = jvm.start("Twins", "2.1.0")
    yield worker
    worker.close()


@pytest.mark.parametrize("kind", KINDS)
def test_java_and_cpaimon_take_turns(java, tmp_path, kind):
    table, model = create(cpaimon.connect(tmp_path), kind), Model(kind)

    def ask(role, action, **details):
        request = {"warehouse": str(tmp_path), "table": f"db.{kind}", "options": {}, "role": role, "action": action}
        return java.ask(request | details)[0]

    def write(rows):
        ask("write", "write", changes=[["+I", [row[name] for name in NAMES]] for row in rows])

    def check():
        assert Counter(map(tuple, ask("read", "read"))) == rows_in(table) == as_counter(model.rows)

    with_java = SimpleNamespace(write=write, delete=table.delete, update=table.update, scan=table.scan)
    for turn in range(12):
        # Java's streams pass over a dropped partition.
        model.step(with_java if turn % 2 else table, drops=False)
        check()

    produced = model.options.get("changelog-producer")
    if produced == "full-compaction":
        ask("write", "compact")
    if produced is not None or kind in ("fixed", "dynamic", "cross_partition", "row_kind"):
        changes = ask("read", "tail", streaming=True, options={"scan.mode": "from-snapshot", "scan.snapshot-id": "1"})
        keys = [] if produced in ("lookup", "full-compaction") else ["part", "id"]
        assert replayed([(row[4], tuple(row[:4])) for row in changes], keys) == as_counter(model.rows)

    table.delete("part = 0")
    model.rows = [row for row in model.rows if row["part"] != 0]
    rows = model.draw_rows()
    write(rows)
    model.write(rows)
    check()
    if "write-only" not in model.options:
        ask("write", "compact")
    ask("write", "expire", keep=1)
    check()
