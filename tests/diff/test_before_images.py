"""Streams with before-images. test_diff_histories.py replays them."""

import json

import cpaimon
import pytest
from support.command import failure, output


def create(warehouse, **options):
    return cpaimon.connect(warehouse).create_table("db.t", "id INT, n INT", primary_keys=["id"], options=options)


def write(table, **values):
    table.write([{"id": int(id[1:]), "n": n, "_row_kind": "+I" if n else "-D"} for id, n in values.items()])


def changes(table, start, **settings):
    stream = table.stream(start=start, until="latest", before_images=True, **settings)
    return [(row["_row_kind"], row["id"], row["n"]) for batch in stream for row in batch.to_pylist()]


def expire(warehouse, *ids):
    for id in ids:
        (warehouse / f"db.db/t/snapshot/snapshot-{id}").unlink()


def test_a_row_that_leaves_the_filter_is_retracted(tmp_path):
    table = create(tmp_path)
    write(table, k1=1, k2=2, k3=1, k4=1)
    write(table, k1=2, k2=1, k3=None, k4=1, k5=None)
    words = "tail", "db.t", "-w", tmp_path, "--from=2", "--until=latest", "--filter=n = 1", "--format=jsonl"
    rows = [tuple(json.loads(line).values()) for line in output(*words, "--before-images").splitlines()]
    assert rows == [(1, 1, "-U", 2), (2, 1, "+U", 2), (3, 1, "-D", 2)]


def test_a_full_start_gives_the_state_as_inserts(tmp_path):
    table = create(tmp_path)
    write(table, k1=1, k2=2)
    write(table, k1=3, k2=None)
    assert changes(table, "full") == [("+I", 1, 3)]


def test_a_position_between_the_halves_of_an_update_resumes_there(tmp_path):
    table = create(tmp_path)
    write(table, k1=1, k2=2)
    write(table, k1=3, k2=4)
    stream = table.stream(start=2, before_images=True, batch_rows=1)
    next(stream)
    assert changes(table, stream.position, batch_rows=1) == [("+U", 1, 3), ("-U", 2, 2), ("+U", 2, 4)]
    with pytest.warns(cpaimon.ReadWarning, match="from its start again"):
        assert len(list(table.stream(start=stream.position, until="latest", batch_rows=1))) == 2


def test_an_upsert_needs_no_earlier_snapshot(tmp_path):
    table = create(tmp_path)
    write(table, k1=1)
    write(table, k1=2)
    expire(tmp_path, 1)
    assert changes(table, 2) == changes(table, "earliest") == [("-U", 1, 1), ("+U", 1, 2)]


def test_an_overwrite_needs_the_snapshot_before_it(tmp_path):
    table = create(tmp_path)
    write(table, k1=1, k2=1)
    table.overwrite([{"id": 1, "n": 2}])
    assert changes(table, 2) == [("-U", 1, 1), ("+U", 1, 2), ("-D", 2, 1)]
    expire(tmp_path, 1)
    with pytest.raises(cpaimon.ExpiredError, match="snapshot 1 has expired"):
        changes(table, 2)
    assert changes(table, "earliest") == [("+I", 1, 2)]


def test_a_compaction_that_keeps_every_row_is_not_read(tmp_path):
    table = create(tmp_path)
    write(table, k1=1)
    write(table, k1=2)
    table.compact(full=True)
    for path in tmp_path.glob("db.db/t/bucket-0/*"):
        path.unlink()
    assert changes(table, 3) == []


def test_a_log_has_none():
    assert "stream the table itself" in failure(2, "tail", "shop.orders$audit_log", "--before-images")
