"""Which files a delete or update touches, and what it commits."""

from pathlib import Path

import cpaimon
import pyarrow as pa
import pytest
from support.committing import indexes, live, snapshots
from support.modify_model import KINDS, WRITE_ONLY, create, rows_in
from support.tables import edit_json


def rows(part, ids, n=1):
    return [{"part": part, "id": id, "n": n, "s": "+I"} for id in ids]


def files(table):
    return set(live(Path(table.location)))


def commits(table, after):
    found = snapshots(Path(table.location))[after:]
    return [(snapshot["commitKind"], snapshot.get("operation")) for snapshot in found]


def changes(table, start, options=None):
    stream = table.stream(start=start, until="latest", options=options)
    return [(row["_row_kind"], row["id"], row["n"]) for batch in stream for row in batch.to_pylist()]


@pytest.mark.parametrize("kind", ["append", "tracked", "summed", "first_row", "ignore_delete"])
def test_only_files_with_matching_rows_are_rewritten(catalog, kind):
    table = create(catalog, kind, more={"bucket": "1"} if KINDS[kind][0] else None)
    table.write(rows(1, range(0, 48, 2)) + rows(2, range(8)))
    before, last = files(table), table.snapshot().id
    # The bounds of a second file allow 19, but it has no such row.
    assert table.delete("part = 1 AND id IN (2, 19)") == cpaimon.ModifyResult(last + 1, 1, 0)
    assert (len(before), len(before - files(table)), len(files(table) - before)) == (4, 1, 1)
    assert commits(table, last) == [("OVERWRITE", "DELETE")]


@pytest.mark.parametrize("kind", ["append_vectors", "bucketed_vectors", "summed_vectors"])
def test_vectors_spare_the_files_until_one_has_no_rows_left(catalog, kind):
    table = create(catalog, kind, more=None if kind == "append_vectors" else {"bucket": "1"})
    table.write(rows(1, range(16)))
    root, before = Path(table.location), files(table)
    for condition in ("id IN (1, 9)", "id = 2"):
        table.delete(condition)
        assert files(table) == before
    table.delete("id < 8")
    (index,) = indexes(root, snapshots(root)[-1])
    assert [(vector["f0"], vector["_CARDINALITY"]) for vector in index["_DELETIONS_VECTORS_RANGES"]] == [
        (*files(table), 1)
    ]
    assert sorted(row[1] for row in rows_in(table)) == [8, *range(10, 16)]


@pytest.mark.parametrize("kind", ["append", "append_vectors", "dynamic", "dynamic_vectors", "summed"])
def test_a_partition_goes_without_its_files_being_read(catalog, kind):
    table = create(catalog, kind)
    for _ in range(2):
        table.write(rows(1, range(10)) + rows(2, range(3)))
    table.delete("id = 1")
    root, last, kept = Path(table.location), table.snapshot().id, rows_in(table, filter="part = 2")
    count = table.scan(filter="part = 1").count()
    for path in root.glob("part=1/*/data-*"):
        path.write_bytes(b"")
    before = set(root.glob("part=*/*/*"))
    result = cpaimon.open_table(root).delete("part < 2")  # With no file in a cache.
    assert result == cpaimon.ModifyResult(last + 1, None if kind in ("dynamic", "summed") else count, 1)
    assert (rows_in(table), set(root.glob("part=*/*/*"))) == (kept, before)
    assert commits(table, last) == [("OVERWRITE", "TRUNCATE")]
    assert len({index["_PARTITION"] for index in indexes(root, snapshots(root)[-1])}) == (
        kind not in ("append", "summed")
    )


def test_a_partition_can_go_row_by_row_for_the_changelog(catalog):
    table = create(catalog, "input", more={"delete.force-produce-changelog": "true"})
    table.write(rows(1, [7]))
    assert table.delete("part = 1") == cpaimon.ModifyResult(2, 1, 0)
    assert (commits(table, 1), changes(table, 2)) == ([("APPEND", "DELETE")], [("-D", 7, 1)])


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("fixed", {"n": 9}, [("+U", 2, 9)]),
        ("sequence", {"n": 9}, [("+U", 2, 9)]),
        ("partial", {"n": 9}, [("+U", 2, 9)]),
        ("fixed", None, [("-D", 2, 1)]),
        *[
            (kind, values, [("-U", 2, 1), ("+U", 2, 0)] if values else [("-D", 2, 1)])
            for kind in KINDS
            if "changelog-producer" in KINDS[kind][1] and kind != "ignore_delete_input"
            for values in ({"n": 0}, None)
        ],
    ],
)
@pytest.mark.parametrize("options", [None, {"streaming-read-overwrite": "false"}], ids=["ours", "Java's"])
def test_streams_get_just_the_changed_rows(catalog, kind, values, expected, options):
    table = create(catalog, kind)
    table.write(rows(1, range(6)))
    last = table.snapshot().id
    table.update(values, "id = 2") if values else table.delete("id = 2")
    assert changes(table, last + 1, options) == expected
    assert commits(table, last)[0][1] == ("UPDATE" if values else "DELETE")


@pytest.mark.parametrize("kind", ["partial_lookup", "summed_full_compaction", "summed_vectors_lookup"])
def test_a_rewrite_gives_the_changelog_that_its_files_still_owed(catalog, kind):
    table = create(catalog, kind, more={"bucket": "1"})
    table.write(rows(1, [1, 2, 3]))
    table.write(rows(1, [0, 2, 4], n=5), options=WRITE_ONLY)
    last = table.snapshot().id
    assert table.delete("id IN (3, 4)").rows == 2
    merged = 5 if kind == "partial_lookup" else 6
    assert changes(table, last + 1) == [("+I", 0, 5), ("-U", 2, 1), ("+U", 2, merged), ("-D", 3, 1)]


@pytest.mark.parametrize("kind", ["vectors", "first_row"])
def test_a_write_only_table_shows_the_change_at_once(catalog, kind):
    table = create(catalog, kind)
    table.write(rows(1, range(4)))
    table.delete("id = 0", options=WRITE_ONLY)
    table.update({"n": 7}, "id = 1", options=WRITE_ONLY)
    assert sorted(row[1:3] for row in rows_in(table)) == [(1, 7), (2, 1), (3, 1)]


@pytest.mark.parametrize("kind", ["tracked", "tracked_vectors"])
def test_rows_keep_their_ids_and_changed_ones_get_the_snapshots_number(catalog, kind):
    table = create(catalog, kind)
    table.write(rows(1, range(5)))
    table.delete("id = 0")
    table.update({"n": 7}, "id = 2")
    table.update({"part": 2}, "id = 3")
    table.delete("id = 1")
    table.write(rows(1, [5]))
    found = table.system_table("row_tracking").scan(columns=["id", "part", "_ROW_ID", "_SEQUENCE_NUMBER"]).to_pylist()
    assert sorted(tuple(row.values()) for row in found) == [(2, 1, 2, 3), (3, 2, 3, 4), (4, 1, 4, 1), (5, 1, 5, 6)]


def test_a_bucket_keeps_its_order(catalog):
    table = create(catalog, "bucketed", more={"bucket": "1"})
    table.write(rows(1, range(24)))
    table.update({"n": 7}, "id = 3")
    table.delete("id = 12")
    assert [row["id"] for row in table.scan().to_pylist()] == [*range(12), *range(13, 24)]


def test_a_row_moves_to_the_bucket_of_its_new_key(catalog):
    table = create(catalog, "bucketed")
    table.write(rows(1, range(10)))
    table.update({"id": 77}, "id < 6")
    assert table.scan(filter="id = 77").count() == 6


@pytest.mark.parametrize("kind", ["append", "append_vectors", "fixed", "summed"])
def test_no_match_and_a_dry_run_change_nothing(catalog, kind):
    table = create(catalog, kind)
    assert table.delete("true") == cpaimon.ModifyResult(None, 0, 0)
    table.write(rows(1, [0, 2, 4, 6]) + rows(2, [1]))
    before = set(Path(table.location).rglob("*"))
    assert table.delete("id = 3") == table.update({"n": 1}, "false") == cpaimon.ModifyResult(None, 0, 0)
    assert table.delete("part = 1", dry_run=True) == cpaimon.ModifyResult(None, 4, 1)
    assert table.update({"n": 1}, "id > 0", dry_run=True) == cpaimon.ModifyResult(None, 4, 0)
    assert set(Path(table.location).rglob("*")) == before


@pytest.mark.parametrize("kind", ["append", "append_vectors", "fixed", "summed"])
def test_a_lost_file_is_a_failure_even_where_reads_pass_over_it(catalog, kind):
    table = create(catalog, kind, more={"scan.ignore-lost-files": "true"})
    table.write(rows(1, range(6)) + rows(2, range(6)))
    root = Path(table.location)
    for path in root.glob("part=2/*/data-*"):
        path.unlink()
    before = {path for path in root.rglob("*") if path.is_file()}
    with pytest.raises(cpaimon.NotFoundError):
        table.update({"n": 2}, "id = 3")
    assert {path for path in root.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("kind", ["append", "tracked_vectors", "fixed", "summed_vectors_lookup"])
def test_many_batches_under_a_small_memory_limit(tmp_path, kind):
    count = 150_000
    catalog = cpaimon.connect(tmp_path, memory_limit=8 << 20)
    table = create(catalog, kind, more={"target-file-row-num": "70000"})
    table.write(pa.table({"part": [1] * count, "id": range(count), "n": [id % 7 for id in range(count)]}))
    assert table.delete("n = 0").rows == len(range(0, count, 7))
    assert table.update({"s": "x"}, "n = 3").rows == len(range(3, count, 7))
    found = table.scan().to_arrow().sort_by("id")
    ids = [id for id in range(count) if id % 7]
    assert (found["id"].to_pylist(), found["s"].to_pylist()) == (ids, ["x" if id % 7 == 3 else None for id in ids])


@pytest.mark.parametrize("kind", ["fixed", "vectors", "bucketed_vectors"])
def test_a_partition_with_another_number_of_buckets_is_rewritten(catalog, kind):
    table = create(catalog, kind)
    table.write(rows(1, range(8)))
    table.set_options({"bucket": "3"})
    table.delete("id < 2")
    table.update({"n": 7}, "id = 2")
    assert sorted(row[1:3] for row in rows_in(table)) == [(2, 7), *((id, 1) for id in range(3, 8))]


@pytest.mark.parametrize("options", [{}, {"merge-engine": "aggregation"}, None], ids=["fixed", "summed", "append"])
def test_milliseconds_in_a_timestamp_of_seconds_are_kept_and_filtered_as_in_a_scan(catalog, options):
    """Java stores them."""
    table = catalog.create_table(
        "db.t", "at TIMESTAMP(3), n INT", primary_keys=[] if options is None else ["at"], options=options
    )
    table.write([{"at": f"1969-12-31 00:00:0{second}.5", "n": 1} for second in range(3)])
    root = Path(table.location)

    def declare(precision):
        edit_json(
            root / "schema/schema-0", lambda schema: schema["fields"][0].update(type=f"TIMESTAMP({precision}) NOT NULL")
        )
        return cpaimon.open_table(root)

    assert declare(0).delete("at = '1969-12-31 00:00:01'").rows == 1
    assert declare(0).update({"n": 2}, "at > '1969-12-31 00:00:00'").rows == 1
    found = declare(3).scan().to_arrow().to_pylist()
    assert sorted((row["at"].second, row["at"].microsecond, row["n"]) for row in found) == [
        (0, 500_000, 1),
        (2, 500_000, 2),
    ]
