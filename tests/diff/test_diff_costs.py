"""What a diff reads, and that its rows and their order do not depend on its memory."""

import json
from collections import Counter

import cpaimon
import numpy as np
import pyarrow as pa
import pytest
from support.command import run


def numbered(ids, value=0):
    ids = np.asarray(ids, dtype=np.int64)
    return pa.table(
        {"part": ids % 4, "id": ids, "n": np.full(len(ids), value), "text": pa.array(ids * 7919).cast("str")}
    )


def create(warehouse, keys, **options):
    options = {name.replace("_", "-"): value for name, value in options.items()} | {"write-only": "true"}
    return cpaimon.connect(warehouse).create_table("db.t", numbered([]).schema, primary_keys=keys, options=options)


def diff(warehouse, *words):
    """The kinds and ids, and the costs."""
    done = run("diff", "db.t", *words, "-w", warehouse, "--format=arrow", "--stats")
    assert done.returncode == 0, done.stderr
    rows = pa.ipc.open_stream(done.stdout).read_all()
    return list(zip(rows["_row_kind"].to_pylist(), rows["id"].to_pylist())), json.loads(done.stderr)


def test_only_the_changed_bucket_is_read(tmp_path):
    table = create(tmp_path, ["id"], bucket=8)
    table.write(numbered(range(1000)))
    table.write(numbered([7], 1))
    changes, costs = diff(tmp_path, 1, 2)
    assert changes == [("-U", 7), ("+U", 7)]
    assert costs["files_read"] == 3  # The old file for each side, and the new one.
    assert diff(tmp_path, 1, 2, "--filter", "id = 8")[1]["files_read"] == 0
    assert diff(tmp_path, 2, 2)[1]["files_read"] == 0


def test_files_with_other_keys_are_not_read(tmp_path):
    table = create(tmp_path, ["id"], bucket=1)
    for first in (0, 100, 200):
        table.write(numbered(range(first, first + 100)))
    changes, costs = diff(tmp_path, 3, 2)
    assert changes == [("-D", id) for id in range(200, 300)]
    assert costs["files_read"] == 1


def test_a_file_that_only_changed_its_level_is_not_read(tmp_path):
    table = create(tmp_path, ["id"], bucket=1)
    table.write(numbered(range(100)))
    table.compact(full=True)
    assert [file.level > 0 for split in table.scan().plan() for file in split.files] == [True]
    changes, costs = diff(tmp_path, 1, 2)
    assert (changes, costs["files_read"]) == ([], 0)


def test_an_append_reads_its_own_files_and_a_compaction_gives_nothing(tmp_path):
    table = create(tmp_path, [])
    for _ in range(6):
        table.write(numbered([1, 1, 2]))
    table.compact(full=True)
    changes, costs = diff(tmp_path, 5, 6)
    assert (changes, costs["files_read"]) == ([("+I", 1), ("+I", 1), ("+I", 2)], 1)
    changes, costs = diff(tmp_path, 6, 7)
    assert (changes, costs["files_read"]) == ([], 7)


@pytest.mark.parametrize("keys", [["id"], ["text", "part"]])
def test_a_small_upsert_is_compared_by_its_keys_alone(tmp_path, keys):
    table = create(tmp_path, keys, bucket=1)
    table.write(numbered(range(150_000)), options={"parquet.page.size": "4 kb"})
    kinds = pa.array(["+I", "-D", "+I", "+I"])
    records = pa.concat_tables([numbered([5, 6, 150_005], 1), numbered([7])]).append_column("_row_kind", kinds)
    table.write(records)
    changes, costs = diff(tmp_path, 1, 2)
    assert Counter(changes) == Counter([("-U", 5), ("+U", 5), ("-D", 6), ("+I", 150_005)])
    assert costs["bytes_read"] < diff(tmp_path, 0, 1)[1]["bytes_read"] / 2
    assert Counter(diff(tmp_path, 2, 1, "--filter", "id > 5")[0]) == Counter([("+I", 6), ("-D", 150_005)])


def test_repeated_rows_cancel_one_for_one_in_little_memory(tmp_path):
    chance = np.random.default_rng(1)
    before = np.concatenate([chance.integers(0, 40_000, 50_000), np.zeros(20_000, int)])
    after = np.sort(np.concatenate([before[chance.random(len(before)) < 0.99], chance.integers(0, 45_000, 500)]))
    table = create(tmp_path, [])
    table.write(numbered(before))
    table.overwrite(numbered(after))
    changes, _ = diff(tmp_path, 1, 2)
    before, after = Counter(before.tolist()), Counter(after.tolist())
    expected = [("-D", id) for id in (before - after).elements()] + [("+I", id) for id in (after - before).elements()]
    assert Counter(changes) == Counter(expected)
    assert diff(tmp_path, 1, 2, "--memory-limit=1MB", "--threads=1")[0] == changes


def test_keys_that_changed_their_bucket_are_paired_in_little_memory(tmp_path):
    table = create(tmp_path, ["id"], bucket=2)
    table.write(numbered(range(60_000)))
    table.set_options({"bucket": 3})
    table.overwrite(pa.concat_tables([numbered(range(100, 59_000)), numbered(range(59_000, 60_100), 1)]))
    changes, _ = diff(tmp_path, 1, 2)
    expected = [("-D", id) for id in range(100)] + [("+I", id) for id in range(60_000, 60_100)]
    expected += [(kind, id) for id in range(59_000, 60_000) for kind in ("-U", "+U")]
    assert Counter(changes) == Counter(expected)
    assert diff(tmp_path, 1, 2, "--memory-limit=1MB", "--threads=1")[0] == changes

    done = run("diff", "db.t", 1, 2, "-w", tmp_path, "--memory-limit=1MB", TMPDIR=tmp_path / "missing")
    assert (done.returncode, b"missing" in done.stderr) == (1, True)  # So it did spill.
