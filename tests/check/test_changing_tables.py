"""Checks beside writers and expiry, and of files with random damage."""

import os
import random
import threading

import cpaimon
import pytest
from support.damage import added_by, faults, flip, rows
from support.storage import cpaimon as command
from support.storage import s3_options
from support.stores import S3, objects_in
from support.tables import copy

EAGER = {"write-only": "false", "snapshot.num-retained.min": 2, "snapshot.num-retained.max": 2}


@pytest.mark.parametrize("options", [{}, {"deletion-vectors.enabled": "true", "changelog-producer": "lookup"}])
def test_a_writer_that_compacts_and_expires_raises_no_alarm(make, options):
    table = cpaimon.open_table(make(rows(0), keys=["id"], **EAGER, **options))

    def write():
        for id in range(40):
            table.write(rows(id % 7, id))

    writer = threading.Thread(target=write)
    writer.start()
    reports = [table.check(deep=True)]
    while writer.is_alive():
        reports.append(table.check(deep=len(reports) % 2 == 0))
    writer.join()
    assert table.snapshot("earliest").id > 30
    assert [fault for report in reports for fault in report.faults] == []


def test_an_expiry_that_deletes_snapshots_last_raises_no_alarm(make, serve):
    """As Java's does. Each listing of the data files finds it one step further."""
    root = make(rows(0))
    for id in range(1, 5):
        cpaimon.open_table(root).overwrite(rows(id))
    objects = objects_in(root, "t")
    steps = [[f"t/bucket-0/{added_by(root, id)[0].name}"] for id in range(1, 5)]
    steps.append([f"t/snapshot/snapshot-{id}" for id in range(1, 5)])
    objects.pop("t/snapshot/EARLIEST", None)
    store = S3(objects)

    def expire_and_answer(request):
        if steps and request.query.get("prefix") == "t/bucket-0/":
            for key in steps.pop(0):
                del objects[key]
        return store(request)

    done = command(s3_options(serve(expire_and_answer)), "check", "s3://lake/t")
    assert (done.returncode, steps) == (0, []), done.stdout


def test_a_loss_is_named_though_its_snapshots_keep_expiring(make):
    root = make(rows(1), **EAGER, **{"compaction.min.file-num": 1000})
    (lost,) = added_by(root, 1)
    lost.unlink()
    table, is_done = cpaimon.open_table(root), threading.Event()

    def write():
        while not is_done.wait(0.02):
            table.write(rows(2))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        assert [fault[:2] for fault in faults(root)] == [("lost", lost)]
    finally:
        is_done.set()
        writer.join()


@pytest.mark.parametrize("name", ["deletion_vectors.dynamic_buckets", "deletion_vectors.partitioned"])
def test_damage_that_fails_a_read_is_reported(tmp_path, name):
    root = copy(name, tmp_path)
    chance = random.Random(int(os.environ.get("CPAIMON_TEST_SEED", "1")))
    files = sorted(path for path in root.rglob("*") if path.is_file() and path.parent.name != "schema")
    failed_reads = 0
    for _ in range(30 * int(os.environ.get("CPAIMON_TEST_EFFORT", "1"))):
        path = chance.choice(files)
        at = chance.randrange(path.stat().st_size)
        flip(path, at)
        try:
            cpaimon.open_table(root).scan().to_arrow()
        except cpaimon.Error:
            failed_reads += 1
            kinds = {each.kind for each in cpaimon.open_table(root).check(deep=True).findings}
            assert kinds - {"small-files", "deep-runs", "invisible", "orphan", "recent-orphan"}, (path, at)
        flip(path, at)
    assert failed_reads > 0
