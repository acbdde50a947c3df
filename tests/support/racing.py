"""Eight processes write one table at once, perhaps beside Java writers."""

import itertools
import multiprocessing
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import cpaimon
import pyarrow as pa

WRITERS, COMMITS, KEYS = 8, 4, 40
FIRST_OF_JAVA, JAVA_BURST = 1000, 8
COLUMNS = "part BIGINT, id BIGINT, number BIGINT"
TABLES = {
    "append": ([], [], {}),
    "fixed": (["id"], [], {"bucket": 2, "changelog-producer": "input"}),
    "dynamic": (["id"], [], {"dynamic-bucket.target-row-num": 6}),
    "cross-partition": (["id"], ["part"], {}),
}
# Java gives up after ten lost races, and waits ever longer between them.
JAVA_PATIENCE = {"commit.max-retries": "1000", "commit.max-retry-wait": "100 ms"}


def rows_of(number):
    """Each commit has some keys that all have, and some that only a few have. Java has a partition of its own."""
    part = number % 3 if number < FIRST_OF_JAVA else 3
    return [(part, id, number) for id in [*range(5), *range(5 + number % 7, KEYS + number % 50, 7)]]


def as_table(rows):
    return pa.table(list(zip(*rows)), names=["part", "id", "number"])


def work(options, name, commits, barrier, compacts):
    table = cpaimon.connect(options=options, threads=1).table(name)
    try:
        with table.writer(commit_user=str(min(commits)), options=None if compacts else {"write-only": True}) as writer:
            for turn, (number, rows) in enumerate(commits.items()):
                writer.write(rows)
                if turn in (0, COMMITS // 2):
                    barrier.wait()
                writer.commit(number)
    except BaseException:
        barrier.abort()
        raise


class JavaRival:
    """Commits in bursts, since without a pause it could keep the workers waiting. Only the first one compacts."""

    def __init__(self, java, name, index):
        self.java, self.name, self.index = java, name, index
        self.acknowledged = []
        self.has_committed, self.must_stop = threading.Event(), threading.Event()
        self.allowance = threading.Semaphore(0)

    def run(self):
        options = JAVA_PATIENCE | ({"write-only": "true"} if self.index else {})
        for number in itertools.count(FIRST_OF_JAVA * (self.index + 1)):
            self.allowance.acquire()
            is_last = self.must_stop.is_set()
            rows = [list(map(str, row)) for row in rows_of(number)]
            request = {"user": f"java-{self.index}", "identifier": number, "rows": rows, "options": options}
            self.java("commit", self.name, request)
            self.acknowledged.append(number)
            self.has_committed.set()
            if is_last:
                return

    def begin_burst(self, running):
        """Returns after its first commit."""
        self.has_committed.clear()
        self.allowance.release(JAVA_BURST)
        while not self.has_committed.wait(0.05):
            assert not running.done(), running.exception()

    def stop(self):
        """It commits once more."""
        self.must_stop.set()
        self.allowance.release()


def race(options, name, javas=()):
    """Gives the numbers of the commits in the order of their snapshots. `javas` are from `java_catalog`."""
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(WRITERS + 1)
    numbers = [range(worker * COMMITS, (worker + 1) * COMMITS) for worker in range(WRITERS)]
    shares = [{number: as_table(rows_of(number)) for number in own} for own in numbers]
    # A Java writer that compacts fails its commit if anyone else does.
    workers = [context.Process(target=work, args=(options, name, share, barrier, not javas)) for share in shares]
    for worker in workers:
        worker.start()
    rivals = [JavaRival(java, name, index) for index, java in enumerate(javas)]
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(rival.run) for rival in rivals]
        try:
            for _ in range(2):  # Before the workers begin, and when they are half done.
                for rival, future in zip(rivals, running):
                    rival.begin_burst(future)
                barrier.wait()
        except BaseException:
            barrier.abort()
            raise
        finally:
            for worker in workers:
                worker.join()
            for rival in rivals:
                rival.stop()
        for future in running:
            future.result()
    assert [worker.exitcode for worker in workers] == [0] * WRITERS

    table = cpaimon.connect(options=options).table(name)
    snapshots = [table.snapshot(id) for id in range(1, table.snapshot().id + 1)]
    order = [snapshot.commit_identifier for snapshot in snapshots if snapshot.commit_kind == "APPEND"]
    assert sorted(order) == [*range(WRITERS * COMMITS), *(number for rival in rivals for number in rival.acknowledged)]
    return order


def rows_in(table, **scan):
    return Counter(zip(*table.scan(**scan).to_arrow().to_pydict().values()))


def rows_after(order, keys):
    """What the commits leave, if a later one always wins."""
    rows = [row for number in order for row in rows_of(number)]
    return Counter({row[2 - len(keys) : 2]: row for row in rows}.values() if keys else rows)


def check_race(options, kind):
    """Gives the table."""
    keys, partitions, table_options = TABLES[kind]
    name = f"race.{kind.replace('-', '_')}"
    catalog = cpaimon.connect(options=options)
    catalog.create_table(name, COLUMNS, primary_keys=keys, partition_keys=partitions, options=table_options)
    order = race(options, name)
    assert rows_in(catalog.table(name)) == rows_after(order, keys)
    return catalog.table(name)
