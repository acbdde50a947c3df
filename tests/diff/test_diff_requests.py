"""How a diff names its states, and its columns, filters and formats."""

import json
import shutil

import cpaimon
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from support.command import failure, on_terminal, output
from support.paths import EXAMPLE_WAREHOUSE

FIRST_TO_SECOND = [("-U", 1), ("+U", 1), ("-U", 4), ("+U", 4), ("+I", 6), ("+I", 7)]


@pytest.fixture
def orders():
    return cpaimon.connect(EXAMPLE_WAREHOUSE).table("shop.orders")


def kinds(arrow):
    return list(zip(arrow["_row_kind"].to_pylist(), arrow["id"].to_pylist()))


def printed(*words, **settings):
    rows = map(json.loads, output("diff", "shop.orders", *words, "--format=jsonl", **settings).splitlines())
    return [(row["_row_kind"], row["id"]) for row in rows]


@pytest.mark.parametrize("start", ["1", "q3", "tag:q3", "snapshot:1", "earliest", "Earliest", " 1"])
def test_a_state_has_several_names(orders, start):
    assert printed(start, 2) == kinds(orders.diff(start, 2)) == FIRST_TO_SECOND


def test_either_end_may_be_the_later_one_or_the_empty_table(orders):
    assert kinds(orders.diff(2, "q3")) == [*FIRST_TO_SECOND[:4], ("-D", 6), ("-D", 7)]
    assert orders.diff(2, 1)["status"].to_pylist()[:2] == orders.diff(1, 2)["status"].to_pylist()[1::-1]
    ids = sorted(orders.scan().to_arrow()["id"].to_pylist())
    assert sorted(printed(0, "latest")) == [("+I", id) for id in ids]
    assert sorted(printed("latest", 0)) == [("-D", id) for id in ids]
    for same in (0, 3):
        assert orders.diff(same, same) == orders.diff(1, 2).schema.empty_table()


def test_a_tag_that_is_named_like_a_snapshot_is_not_guessed_at(tmp_path):
    shutil.copytree(EXAMPLE_WAREHOUSE, tmp_path / "w")
    folder = tmp_path / "w/shop.db/orders"
    for name in ("3", "20240930"):
        shutil.copy(folder / "tag/tag-q3", folder / f"tag/tag-{name}")
    here = {"CPAIMON_WAREHOUSE": tmp_path / "w"}
    assert "write snapshot:3 or tag:3" in failure(2, "diff", "shop.orders", 3, 2, **here)
    assert printed("tag:3", 2, **here) == printed(20240930, 2, **here) == FIRST_TO_SECOND
    assert kinds(cpaimon.open_table(folder).diff(3, 2)) == printed("snapshot:3", 2, **here) != FIRST_TO_SECOND


@pytest.mark.parametrize(
    ("status", "words", "message"),
    [
        (1, ["shop.orders", 1, 9], "are 1 to 3"),
        (1, ["shop.orders", "q4", 2], "q3"),
        (2, ["shop.orders", "snapshot:q3", 2], "no snapshot's id"),
        (2, ["shop.orders", "../snapshot/snapshot-1", 2], "tag"),
        (2, ["shop.orders", 1], "FROM TO"),
        (2, ["shop.orders", 1, 2, "-o", "scan.snapshot-id=1"], "its own snapshots"),
        (1, ["shop.orders$files", 1, 2], "give the table itself"),
        (1, ["shop.orders$audit_log", 1, 2], "give the table itself"),
        (1, ["shop.orders", 1, 2, "--columns", "stauts"], "status"),
    ],
)
def test_a_wrong_request_names_its_cause(status, words, message):
    assert message in failure(status, "diff", *words)


def test_columns_filters_and_limits_apply_to_the_differences(orders):
    assert orders.diff(1, 2, ["id"]).to_pydict() == orders.diff(1, 2).select(["id", "_row_kind"]).to_pydict()
    for filter in ("status = 'paid'", pc.field("status") == "paid"):
        assert kinds(orders.diff(1, 2, ["id"], filter)) == [("-U", 1), ("+U", 4), ("+I", 7)]
        assert kinds(orders.diff(1, 2, ["id"], filter, limit=2)) == [("-U", 1), ("+U", 4)]
    assert printed(1, 2, "--filter", "_row_kind = '+U' OR id = 6") == [("+U", 1), ("+U", 4), ("+I", 6)]
    assert printed(1, 2, "--limit", 3) == FIRST_TO_SECOND[:3]
    batches = list(orders.diff_reader(1, 2, batch_rows=4))
    assert [len(batch) for batch in batches] == [4, 2]
    assert pa.Table.from_batches(batches) == orders.diff(1, 2)


def test_it_writes_files_and_keeps_the_kind_on_a_narrow_terminal(orders, tmp_path):
    output("diff", "shop.orders", 1, 2, "--output", tmp_path / "changes.parquet")
    assert kinds(pq.read_table(tmp_path / "changes.parquet")) == FIRST_TO_SECOND
    assert "_row_kind" in on_terminal("diff", "shop.orders", 1, 2, columns=40)


def test_rows_have_the_columns_of_the_later_state(tmp_path):
    table = cpaimon.connect(tmp_path).create_table("db.t", "id INT, a INT, b INT", primary_keys=["id"])
    table.write([{"id": id, "a": id, "b": id} for id in range(3)])
    table.alter().drop_column("b").rename_column("a", "c").set_type("c", "BIGINT").add_column("d", "STRING").commit()
    table.write([{"id": 0, "c": 0}, {"id": 1, "c": 1, "d": "new"}])
    table.add_column("later", "INT")
    old, new = {"id": 1, "c": 1, "d": None}, {"id": 1, "c": 1, "d": "new"}
    assert table.diff(1, 2).to_pylist() == [old | {"_row_kind": "-U"}, new | {"_row_kind": "+U"}]
    assert table.diff(2, 1).to_pylist() == [new | {"_row_kind": "-U"}, old | {"_row_kind": "+U"}]
