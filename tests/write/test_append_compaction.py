"""Which files of an append table a compaction rewrites, and that the rows stay as they were."""

import json
import shutil
from collections import Counter
from datetime import datetime

import cpaimon
import pytest
from support.append_tables import IDLE, files_of, ids_of, kinds_of, write_each
from support.paths import WAREHOUSE

BUCKETED = {"bucket": 1, "bucket-key": "id"}


def sizes(table):
    return sorted(file["record_count"] for file in files_of(table))


def test_small_files_are_merged_once_there_are_five(create):
    table = create("id INT", options=IDLE)
    write_each(table, [1], [2], [3], [4])
    assert table.compact().snapshot_id is None
    write_each(table, [5])
    before = ids_of(table)
    result = table.compact()
    assert (result.snapshot_id, result.removed_files, result.added_files) == (6, 5, 1)
    assert ids_of(table) == before
    assert kinds_of(table)[-1] == "COMPACT"
    assert [file["file_source"] for file in files_of(table)] == ["COMPACT"]


def test_a_full_compaction_merges_two_but_leaves_one_and_large_files(create):
    table = create("id INT", options=IDLE | {"target-file-row-num": 10})
    write_each(table, range(10), [10])
    assert table.compact(full=True).snapshot_id is None
    write_each(table, range(20, 30), [11])
    assert table.compact(full=True).removed_files == 2
    assert sizes(table) == [2, 10, 10]
    assert table.compact(full=True).snapshot_id is None
    forced = table.compact(full=True, options={"compaction.force-rewrite-all-files": "true"})
    assert forced.removed_files == 3
    assert sorted(ids_of(table)) == [*range(12), *range(20, 30)]


def test_a_dry_run_counts_the_same_files_and_writes_nothing(create, tmp_path):
    table = create("id INT", options=IDLE)
    write_each(table, [1], [2], [3])
    stored = set(tmp_path.rglob("*"))
    planned = table.compact(full=True, dry_run=True)
    assert table.compact(sort_by="id", dry_run=True).removed_files == 3
    assert set(tmp_path.rglob("*")) == stored
    done = table.compact(full=True)
    assert (planned.removed_files, planned.removed_bytes) == (3, done.removed_bytes)


def test_partitions_are_compacted_apart_and_only_if_chosen(create):
    table = create("id INT, p INT", partitions=["p"], options=IDLE)
    for id in range(3):
        table.write([{"id": id, "p": p} for p in [*range(40), None]])
    assert table.compact(full=True, partition={"p": 7}).removed_files == 3
    assert table.compact(full=True).removed_files == 120
    assert sizes(table) == [3] * 41
    assert Counter((row["id"], row["p"]) for row in table.scan()) == {
        (id, p): 1 for id in range(3) for p in [*range(40), None]
    }


def test_a_bucket_merges_only_neighbours_and_keeps_its_order(create):
    table = create("id INT", options=IDLE | BUCKETED | {"target-file-row-num": 10})
    written = [[9], [3], range(50, 60), [7], range(30, 40), [2], [8], [1]]
    write_each(table, *written)
    assert table.compact(full=True).removed_files == 5
    assert sizes(table) == [1, 2, 3, 10, 10]
    write_each(table, [0])
    assert ids_of(table) == [id for ids in written for id in ids] + [0]


def test_a_bucket_that_need_not_keep_its_order_merges_across_large_files(create):
    table = create("id INT", options=IDLE | BUCKETED | {"target-file-row-num": 10, "bucket-append-ordered": "false"})
    write_each(table, [1], range(50, 60), [2])
    table.compact(full=True)
    assert sizes(table) == [2, 10]


def test_writers_compact_buckets_but_not_unaware_tables(create):
    bucketed, unaware = create("id INT", options=BUCKETED), create("id INT")
    for table in (bucketed, unaware):
        write_each(table, *([id] for id in range(12)))
    assert ids_of(bucketed) == list(range(12))
    assert (len(files_of(bucketed)), len(files_of(unaware))) == (4, 12)


def test_a_writer_of_an_older_schema_keeps_the_values_of_a_new_column(create):
    table = create("id INT", options=BUCKETED)
    with table.writer() as old:
        altered = table.add_column("note", "STRING")
        for id in range(12):
            if id == 2:
                altered.write([{"id": 100, "note": "kept"}])
            old.write([{"id": id}])
            old.commit()
    expected = [{"id": id, "note": "kept" if id == 100 else None} for id in [0, 1, 100, *range(2, 12)]]
    assert list(altered.scan()) == expected
    table.compact(full=True)
    assert list(altered.scan()) == expected
    assert len(files_of(altered)) == 1


@pytest.mark.parametrize("layout", [{}, BUCKETED], ids=["unaware", "bucketed"])
def test_files_with_many_deleted_rows_are_purged_with_their_vectors(create, layout):
    table = create("id INT", options=IDLE | layout | {"deletion-vectors.enabled": "true", "target-file-row-num": 10})
    write_each(table, range(10), range(10, 20), range(20, 30))
    table.delete("id IN (1, 11, 12, 13)")
    before = sorted(ids_of(table))
    assert table.compact().removed_files == 1
    assert (sizes(table), sorted(ids_of(table))) == ([7, 10, 10], before)
    table.compact(full=True)
    assert (sum(sizes(table)), sorted(ids_of(table))) == (26, before)
    assert table.system_table("table_indexes").scan().count() == 0


@pytest.mark.parametrize("how", [{"full": True}, {"sort_by": "id"}], ids=["merge", "sort"])
def test_tracked_rows_keep_their_ids_and_sequence_numbers(create, how):
    table = create("id INT", options=IDLE | {"row-tracking.enabled": "true"})

    def tracked():
        rows = table.system_table("row_tracking").scan()
        return sorted((row["id"], row["_ROW_ID"], row["_SEQUENCE_NUMBER"]) for row in rows)

    write_each(table, [5, 3], [4])
    assert table.compact(**how).added_files == 1
    write_each(table, [1])
    expected = [(1, 3, 4), (3, 1, 1), (4, 2, 2), (5, 0, 1)]
    assert tracked() == expected
    assert table.compact(**how).added_files == 1
    assert tracked() == expected


def test_new_files_get_the_tables_file_indexes(create, tmp_path):
    table = create("id INT", options=IDLE)
    write_each(table, [1, 9], [3])
    table = table.set_options({"file-index.bitmap.columns": "id", "file-index.in-manifest-threshold": "1 b"})
    table.compact(full=True)
    assert len(list(tmp_path.rglob("*.parquet.index"))) == 1
    assert [table.scan(filter=f"id = {id}").count() for id in (3, 4)] == [1, 0]


def test_a_lost_file_fails_the_compaction_even_where_reads_ignore_it(create, tmp_path):
    table = create("id INT", options=IDLE | {"scan.ignore-lost-files": "true"})
    write_each(table, [1], [2], [3])
    next(tmp_path.rglob("*.parquet")).unlink()
    stored = set(tmp_path.rglob("*"))
    with pytest.raises(cpaimon.Error, match=r"\.parquet"):
        table.compact(full=True)
    assert set(tmp_path.rglob("*")) == stored


def test_a_malformed_ratio_is_named(create):
    with pytest.raises(cpaimon.InvalidArgumentError, match=r"'compaction\.small-file-ratio' must be a ratio"):
        create("id INT").compact(options={"compaction.small-file-ratio": "most"})


def test_manifests_are_merged_on_request_and_only_once(create):
    table = create("id INT", options=IDLE)
    assert table.compact(manifests=True).snapshot_id is None
    write_each(table, [1], [2], [3])
    table.compact(full=True)
    write_each(table, [4])
    before = files_of(table)
    assert table.compact(manifests=True, dry_run=True).manifests_before == 5
    result = table.compact(manifests=True)
    assert (result.snapshot_id, result.manifests_before, result.manifests_after) == (6, 5, 1)
    manifests = table.system_table("manifests").scan(["num_added_files", "num_deleted_files"])
    assert list(manifests) == [{"num_added_files": 2, "num_deleted_files": 0}]
    assert (files_of(table), kinds_of(table)[-1]) == (before, "COMPACT")
    assert table.compact(manifests=True).snapshot_id is None


# Small tables in each file format, from old releases, and with each kind of schema change.
SUITE_TABLES = [
    "evolution.db/cast_[cv]*",
    "versions.db/v0_[89]*",
    "deletion_vectors.db/*append*",
    "*.db/evolved",
    "*.db/nested_leaves",
    "modern.db/*son_files",
    "modern.db/variant*",
]


def contents(table):
    """Through text, since a NaN equals nothing."""
    rows = table.scan().to_arrow()
    return Counter(map(repr, zip(*(column.to_pylist() for column in rows.columns), strict=True)))


@pytest.mark.parametrize("pattern", SUITE_TABLES)
def test_the_suites_tables_keep_their_rows(tmp_path, pattern):
    rewritten = 0
    for folder in sorted(WAREHOUSE.glob(pattern)):
        if json.loads((folder / "schema/schema-0").read_text())["primaryKeys"]:
            continue
        shutil.copytree(folder, tmp_path / folder.relative_to(WAREHOUSE))
        table = cpaimon.connect(tmp_path).table(f"{folder.parent.stem}.{folder.name}")
        before = contents(table)
        rewritten += table.compact(full=True, options={"compaction.force-rewrite-all-files": "true"}).removed_files
        assert contents(table) == before, folder.name
    assert rewritten > 0


def test_a_value_that_cannot_be_cast_fails_the_compaction(tmp_path):
    shutil.copytree(WAREHOUSE / "evolution.db/cast_fails", tmp_path / "db.db/t")
    stored = set(tmp_path.rglob("*"))
    with pytest.raises(cpaimon.BadValueError):
        cpaimon.connect(tmp_path).table("db.t").compact(
            full=True, options={"compaction.force-rewrite-all-files": "true"}
        )
    assert set(tmp_path.rglob("*")) == stored


@pytest.mark.parametrize("keys", [[], ["id"]], ids=["append", "keyed"])
def test_rewritten_rows_are_cast_to_whole_seconds_as_a_read_casts_them(create, keys):
    table = create(
        "id INT, at STRING, seen MAP<TIMESTAMP(0), INT>",
        keys,
        options=IDLE | {"disable-explicit-type-casting": "false"},
    )
    seen = [(datetime(2024, 1, 1), 1)]
    table.write([{"id": 1, "at": "12", "seen": seen}])
    table.write([{"id": 1, "at": "13", "seen": seen}])
    table = table.set_type("at", "TIMESTAMP(0)")
    before = contents(table)
    assert table.compact(full=True).added_files == 1
    assert contents(table) == before
    assert {"id": 1, "at": datetime(1970, 1, 1, 0, 0, 13), "seen": seen} in list(table.scan())
