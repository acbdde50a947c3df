"""Changes that another overtakes at any of their requests, and compaction and expiry beside a live writer."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import cpaimon
import pytest
from support.storage import serve
from support.upkeep_jobs import ANY_AGE, FIXED, KEYS, VECTORS, as_table, make_rows, replay
from support.writable_stores import open_store
from support.write_jobs import COLUMNS, EFFORT, rows_in, sample

__all__ = ["serve"]

TABLES = {
    "append": ([], {}),
    "append with vectors": ([], VECTORS),
    "bucketed append": ([], {"bucket": "1", "bucket-key": "id"}),
    "fixed": (KEYS, FIXED),
    "dynamic": (KEYS, {"dynamic-bucket.target-row-num": "12"}),
    "vectors": (KEYS, FIXED | VECTORS),
    "lookup": (KEYS, FIXED | {"changelog-producer": "lookup"}),
    "full-compaction": (KEYS, FIXED | {"changelog-producer": "full-compaction"}),
}


def unchanged(rows):
    return rows


def compact_and_expire(table):
    table.compact(full=True)
    if "changelog-producer" not in table.options:
        table.expire_snapshots(keep=1, older_than=ANY_AGE)


# Each change, and what it does to a list of rows in which the last of a key's counts.
CHANGES = {
    "compact": (lambda table: table.compact(full=True), unchanged),
    "merge manifests": (lambda table: table.compact(manifests=True), unchanged),
    "write": (lambda table: table.write(as_table(make_rows(7))), lambda rows: rows + make_rows(7)),
    "delete": (lambda table: table.delete("id < 12"), lambda rows: [row for row in rows if row[1] >= 12]),
    "update": (
        lambda table: table.update({"n": -1}, "id > 7"),
        lambda rows: [(*row[:2], -1, row[3]) if row[1] > 7 else row for row in rows],
    ),
}
RIVALS = {
    "compact": CHANGES["compact"],
    "compact and expire": (compact_and_expire, unchanged),
    "write": (lambda table: table.write(as_table(make_rows(8))), lambda rows: rows + make_rows(8)),
    "delete": (lambda table: table.delete("id > 9 AND id < 20"), lambda rows: [r for r in rows if not 9 < r[1] < 20]),
    "overwrite": (lambda table: table.overwrite(as_table(make_rows(8)), {}), lambda rows: make_rows(8)),
    "roll back": (lambda table: table.rollback(tag="first"), lambda rows: make_rows(1)),
}
RACES = list(itertools.product(TABLES, CHANGES, RIVALS))


def merged(rows, keys):
    return sorted({row[:2]: row for row in rows}.values() if keys else rows)


class Interloper:
    """Runs a rival to its end just before the store answers a chosen request. The rival has a server of its own."""

    def __init__(self, handler):
        self.handler, self.lock = handler, threading.Lock()
        self.plan(lambda request: False, None)

    def plan(self, is_due, rival):
        self.is_due, self.rival, self.result = is_due, rival, None

    def __call__(self, request):
        with self.lock:
            if self.result is None and self.is_due(request):
                with ThreadPoolExecutor() as pool:
                    self.result = pool.submit(self.rival)
        return self.handler(request)


def is_commit(request):
    return request.method == "PUT" and "/snapshot/snapshot-" in request.path


def check_race(serve, kind, change, rival, choose_moments):
    """The rival runs before the first commit, and then before each of the requests that are chosen by number."""
    (keys, options), store = TABLES[kind], open_store("s3", serve)
    (act, effect), (rival_act, rival_effect) = CHANGES[change], RIVALS[rival]
    interloper = Interloper(store.handler)
    server = serve(interloper)

    def open_table(endpoint=store.options["s3.endpoint"]):
        return cpaimon.connect(store.root, options=store.options | {"s3.endpoint": endpoint}, threads=2).table("db.t")

    table = cpaimon.connect(store.root, options=store.options).create_table("db.t", COLUMNS, keys, ["part"], options)
    for number in (1, 2, 3):
        table.write(as_table(make_rows(number)))
        if number == 1:
            table.create_tag("first")
    files, before = store.files(), rows_in(table.scan())
    act(open_table(server.url))
    first_commit = next((i for i, request in enumerate(server.requests) if is_commit(request)), None)
    if first_commit is None:
        assert change == "compact" and "changelog-producer" in options
        return

    for moment in [None, *choose_moments(server.requests)]:
        store.fill(files)
        requests = itertools.count(1)
        interloper.plan(
            (lambda _, moment=moment, requests=requests: next(requests) == moment) if moment else is_commit,
            lambda: rival_act(open_table()),
        )
        # After a rollback, a commit cannot tell whether it was made and then undone.
        with suppress(*[cpaimon.UnknownOutcomeError] * (rival == "roll back")):
            act(open_table(server.url))
        if interloper.result is None:  # There were fewer requests this time.
            assert moment
            continue
        interloper.result.result()
        table = open_table()
        rows = rows_in(table.scan())
        orders = [effect(merged(rival_effect(before), keys)), rival_effect(merged(effect(before), keys))]
        assert rows in [merged(order, keys) for order in orders[: 2 if moment else 1]], moment
        if "changelog-producer" in options and rival != "overwrite":
            assert replay(table) == rows, moment
        assert table.check(deep=True).ok, moment
        assert not table.remove_orphan_files(older_than=ANY_AGE).files, moment


@pytest.mark.parametrize("race", [RACES[i - 1] for i in sample(len(RACES), 5, "races")], ids="-".join)
def test_a_change_that_is_overtaken_follows_the_winner(serve, race):
    check_race(serve, *race, lambda requests: sample(len(requests), 1, str(race)))


@pytest.mark.parametrize(
    ("change", "rival", "method", "name"),
    [("write", "roll back", "PUT", "/LATEST"), ("merge manifests", "compact and expire", "GET", "/manifest-list-")],
)
def test_a_change_whose_snapshot_is_deleted_under_it(serve, change, rival, method, name):
    def first_and_last(requests):
        numbers = [i for i, request in enumerate(requests, 1) if request.method == method and name in request.path]
        return {numbers[0], numbers[-1]}

    check_race(serve, "fixed", change, rival, first_and_last)


@pytest.mark.parametrize("write_only", [False, True])
@pytest.mark.parametrize("kind", TABLES)
def test_compaction_and_expiry_beside_a_live_writer(create, kind, write_only):
    keys, options = TABLES[kind]
    table, numbers = create(COLUMNS, keys, ["part"], options), range(min(6 * EFFORT, 300))

    def write():
        with cpaimon.open_table(table.location).writer(options={"write-only": write_only}) as writer:
            for number in numbers:
                writer.write(as_table(make_rows(number)))
                writer.commit()

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        while not writing.done():
            compact_and_expire(table)
        writing.result()
    table.compact(full=True)
    rows = merged([row for number in numbers for row in make_rows(number)], keys)
    assert rows_in(table.scan()) == rows
    assert "changelog-producer" not in options or replay(table) == rows
    assert table.check(deep=True).ok
