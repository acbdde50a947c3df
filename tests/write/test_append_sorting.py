"""Sorting an append table, on request and by its clustering options."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from random import Random

import cpaimon
import numpy as np
import pyarrow as pa
import pytest
from support.append_tables import IDLE, files_of, ids_of, kinds_of, write_each

# Each type's values, in ascending order.
ASCENDING = {
    "BOOLEAN": [False, True],
    "TINYINT": [-128, -1, 0, 127],
    "BIGINT": [-(2**63), -1, 0, 2**63 - 1],
    "DOUBLE": [float("-inf"), -1.5, 0.0, 1e-300, float("inf")],
    "DECIMAL(30, 2)": [Decimal(-(10**27)), Decimal("-0.01"), Decimal(0), Decimal(10**27)],
    "STRING": ["", "Z", "a", "a" * 40, "a" * 40 + "b", "é"],
    "BYTES": [b"", b"\0", b"\0\0", b"\x7f", b"\x80"],
    "DATE": [date(1, 1, 1), date(1969, 12, 31), date(2024, 1, 1)],
    "TIMESTAMP(6)": [datetime(1960, 1, 1), datetime(1970, 1, 1, microsecond=1)],
}


def files_read(table, condition):
    return sum(len(split.files) for split in table.scan(filter=condition).plan())


def shuffled(values):
    return Random(1).sample(list(values), len(values))


@pytest.mark.parametrize("type", ASCENDING)
def test_rows_ascend_with_nulls_first_and_ties_keep_their_order(create, type):
    values = [None, *ASCENDING[type]]
    table = create(f"id INT, v {type}", options=IDLE)
    ranks = shuffled(list(range(len(values))) * 3)
    table.write([{"id": id, "v": values[rank]} for id, rank in enumerate(ranks)])
    table.compact(sort_by="v")
    assert ids_of(table) == sorted(range(len(ranks)), key=ranks.__getitem__)
    table.compact(sort_by=["v", "id"], zorder=True)
    assert sorted(ids_of(table)) == list(range(len(ranks)))


def test_filters_prune_by_the_first_column_or_with_a_zorder_by_each(create):
    table = create("x INT, y STRING", options=IDLE | {"target-file-row-num": 256})
    rows = [{"x": x**3, "y": f"a common part {y:02}"} for x in range(64) for y in range(64)]
    table.write(shuffled(rows))
    conditions = [f"x = {20**3}", f"y = '{rows[20]['y']}'"]
    assert [files_read(table, condition) for condition in conditions] == [16, 16]
    table.compact(sort_by=["x", "y"])
    assert list(table.scan()) == rows
    assert [files_read(table, condition) for condition in conditions] == [1, 16]
    table.compact(sort_by=["x", "y"], zorder=True)
    assert [files_read(table, condition) for condition in conditions] == [4, 4]
    assert sorted(table.scan(), key=lambda row: (row["x"], row["y"])) == rows


@pytest.mark.parametrize("keys", [3, 10**9], ids=["few keys", "many keys"])
def test_rows_that_do_not_fit_in_memory_are_spilled(create, tmp_path, keys):
    count = 200_000
    ids = pa.array(np.arange(count))
    tags = pa.ListArray.from_arrays(np.arange(count + 1, dtype="int32"), ids.cast(pa.string()))
    rows = pa.table({"id": ids, "k": np.random.default_rng(1).integers(keys, size=count), "tags": tags})
    table = create("id BIGINT, k BIGINT, tags ARRAY<STRING>", options=IDLE)
    table.write(rows)
    table = cpaimon.connect(tmp_path / "warehouse", memory_limit="1MB").table(table.name)
    with pytest.raises(cpaimon.Error, match=r"do not fit in memory.*'write-buffer-spillable'"):
        table.compact(sort_by="k", options={"write-buffer-spillable": "false"})
    table.compact(sort_by="k")
    assert table.scan().to_arrow().cast(rows.schema) == rows.sort_by("k")
    table.compact(sort_by=["k", "id"], zorder=True)
    assert table.scan().to_arrow().cast(rows.schema).sort_by("id") == rows


def test_a_stream_does_not_replay_sorted_rows(create):
    table = create("id INT", options=IDLE)
    write_each(table, [3, 1], [2])
    table.compact(sort_by="id")
    write_each(table, [0])
    assert kinds_of(table) == ["APPEND", "APPEND", "COMPACT", "APPEND"]
    with table.stream(start="earliest", until="latest") as stream:
        assert [id for batch in stream for id in batch["id"].to_pylist()] == [3, 1, 2, 0]


@pytest.mark.parametrize("vectors", ["true", "false"])
def test_sorting_beside_a_writer_loses_and_repeats_no_row(create, vectors):
    table = create("id INT", options=IDLE | {"deletion-vectors.enabled": vectors})

    def write():
        for id in range(15):
            write_each(table, [id, 100 + id])
            table.delete(f"id = {100 + id}")

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        for _ in range(30):
            with contextlib.suppress(cpaimon.ConflictError):
                table.compact(sort_by="id")
        writing.result()
    table.compact(sort_by="id")
    assert ids_of(table) == list(range(15))


def test_what_cannot_be_sorted_is_refused_by_name(create):
    with pytest.raises(cpaimon.InvalidArgumentError, match=r"column 'tags'.*ARRAY"):
        create("id INT, tags ARRAY<INT>").compact(sort_by="tags")
    table = create("id INT", options=IDLE | {"bucket": 1, "bucket-key": "id"})
    write_each(table, [2, 3], [1])
    with pytest.raises(cpaimon.UnsupportedError, match="bucket-append-ordered=false"):
        table.compact(sort_by="id")
    table.set_options({"bucket-append-ordered": "false"}).compact(sort_by="id")
    assert ids_of(table) == [1, 2, 3]


@pytest.mark.parametrize("option", ["clustering.columns", "sink.clustering.by-columns"])
def test_merged_files_are_sorted_by_the_clustering_columns(create, option):
    table = create("id INT", options=IDLE | {option: " id "})
    write_each(table, [5, 1], [4, 2])
    with pytest.raises(cpaimon.InvalidArgumentError, match=r"clustering\.columns"):
        table.compact(full=True, options={"clustering.columns": "gone"})
    table.compact(full=True)
    assert ids_of(table) == [1, 2, 4, 5]
    assert table.compact(full=True).snapshot_id is None


def test_incremental_clustering_sorts_new_rows_into_levels(create):
    table = create("id INT", options=IDLE | {"clustering.columns": "id", "clustering.incremental": "true"})

    def levels():
        return sorted((file["level"], file["record_count"]) for file in files_of(table))

    write_each(table, shuffled(range(100, 20_100)))
    assert table.compact().snapshot_id is None
    table.compact(full=True)
    assert levels() == [(5, 20_000)]
    assert table.compact(full=True).snapshot_id is None
    write_each(table, [4], [3], [2], [1])
    table.compact()
    assert levels() == [(4, 4), (5, 20_000)]
    write_each(table, [7], [6], [5])
    table.compact()
    assert levels() == [(4, 7), (5, 20_000)]
    table.compact(full=True)
    assert levels() == [(5, 20_007)]
    assert ids_of(table) == [*range(1, 8), *range(100, 20_100)]
