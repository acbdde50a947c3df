"""Java reads, continues, compacts and expires what eight racing processes have committed."""

import multiprocessing
import subprocess
from pathlib import Path

import cpaimon
import pyarrow as pa
from support.committing import orphans, snapshots
from support.paths import ROOT

WRITERS, COMMITS = 8, 8
MERGING = {
    "manifest.merge-min-count": "5",
    "manifest.target-file-size": "4 kb",
    "manifest.full-compaction-threshold-size": "12 kb",
}
TABLES = {
    "unaware": ([], {"row-tracking.enabled": "true"}),
    "bucketed": ([], {"bucket": "2", "bucket-key": "id"}),
    "fixed": (["part", "id"], {"bucket": "2", "changelog-producer": "input"}),
    "dynamic": (["part", "id"], {"dynamic-bucket.target-row-num": "8"}),
}


def rows_of(number):
    return [(id % 2, id, number) for id in [*range(4), *range(4 + number % 5, 30 + number, 5)]]


def overwrites(number):
    return number % 23 == 22


def work(location, worker, start):
    table = cpaimon.open_table(location, threads=1)
    with (
        table.writer(commit_user=f"w{worker}") as writer,
        table.writer(commit_user=f"o{worker}", overwrite=True) as replacer,
    ):
        start.wait()
        for number in range(worker * COMMITS, (worker + 1) * COMMITS):
            chosen = replacer if overwrites(number) else writer
            rows = [row for row in rows_of(number) if chosen is writer or row[0] == 1]
            chosen.write(pa.table(list(zip(*rows)), names=["part", "id", "n"]))
            chosen.commit(number)


def race(location):
    context = multiprocessing.get_context("fork")
    start = context.Barrier(WRITERS)
    workers = [context.Process(target=work, args=(location, worker, start)) for worker in range(WRITERS)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * WRITERS


def replayed(root):
    """The rows that the snapshots wrote and did not overwrite, oldest first."""
    numbers = [snapshot["commitIdentifier"] for snapshot in snapshots(root) if snapshot["commitKind"] != "COMPACT"]
    assert sorted(numbers) == list(range(WRITERS * COMMITS))
    rows = []
    for number in numbers:
        if overwrites(number):
            rows = [row for row in rows if row[0] == 0] + [row for row in rows_of(number) if row[0] == 1]
        else:
            rows += rows_of(number)
    return rows


def merged(rows, keys):
    return sorted({row[:2]: row for row in rows}.values() if keys else rows)


def test_java_sees_the_same_winners_before_and_after_it_compacts(tmp_path):
    catalog, expected = cpaimon.connect(tmp_path), []
    for name, (keys, options) in TABLES.items():
        columns = "part BIGINT, id BIGINT, n BIGINT"
        catalog.create_table(
            f"db.{name}", columns, primary_keys=keys, partition_keys=["part"], options=options | MERGING
        )
        root = tmp_path / "db.db" / name
        race(root)
        assert orphans(root) == set()
        rows = replayed(root)
        expected += [merged(rows, keys), merged(rows + [(0, 0, -1)] * (name != "dynamic"), keys)]

    jars = subprocess.check_output([ROOT / "tests/conformance/lib/classpath", "2.1.0"], text=True).strip()
    java = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-cp",
        jars,
        Path(__file__).with_name("Caretaker.java"),
    ]
    lines = subprocess.check_output([*java, tmp_path, *TABLES], text=True).splitlines()
    found = [
        sorted(tuple(map(int, row.split(","))) for row in line.split()[1:]) for line in lines if line.startswith("rows")
    ]
    assert found == expected
    for name, rows in zip(TABLES, expected[1::2]):
        assert len(snapshots(tmp_path / "db.db" / name)) == 1
        assert orphans(tmp_path / "db.db" / name) == set()
        assert sorted(tuple(row.values()) for row in catalog.table(f"db.{name}").scan().to_arrow().to_pylist()) == rows
