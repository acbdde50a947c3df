"""A lookup beside writers, upkeep, threads and forks, on local disk and on a store."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cpaimon
import pytest
from support.writable_stores import DENIED, open_store


def write(table, v, ids=range(10)):
    table.write([{"id": i, "v": str(v)} for i in ids])


def values(lookup, ids=range(10)):
    return lookup.get_many(ids)["v"].to_pylist()


@pytest.fixture
def store(serve):
    return open_store("s3", serve)


@pytest.fixture
def remote(store):
    catalog = cpaimon.connect(store.root, store.options, threads=4)
    options = {"bucket": 4, "write-only": True}
    return catalog.create_table("db.t", "id BIGINT, v STRING", primary_keys=["id"], options=options)


def data_files_read(store):
    paths = {request.path for request in store.server.requests if request.method == "GET" and "/data-" in request.path}
    store.server.requests.clear()
    return paths


@pytest.mark.parametrize("staleness", [0, 0.03])
def test_no_answer_is_older_than_allowed(create, staleness):
    table, commits = create(), []  # When each version was known to be there.

    def keep_writing():
        for version in range(15):
            write(table, version)
            commits.append(time.monotonic())
            time.sleep(0.005)

    lookup = table.lookup(max_staleness=staleness)
    with ThreadPoolExecutor() as threads:
        writing, last = threads.submit(keep_writing), -1
        while last < 14 and not (writing.done() and writing.exception()):
            oldest = time.monotonic() - staleness
            due = sum(committed < oldest for committed in commits) - 1
            [seen] = {int(v) for v in values(lookup)} or {-1}  # One snapshot gives all of a batch.
            assert seen >= max(due, last)
            last = seen
        writing.result()
    assert lookup.snapshot_id == 15


def test_a_snapshot_or_tag_stays(create):
    table = create()
    write(table, "old")
    table.create_tag("first")
    lookups = [table.lookup(max_staleness=0, **state) for state in ({"snapshot": 1}, {"tag": "first"}, {})]
    write(table, "new")
    assert [lookup.get(1)["v"] for lookup in lookups] == ["old", "old", "new"]


def test_unchanged_files_are_not_read_again(store, remote):
    write(remote, "old", range(100))
    lookup = remote.lookup(max_staleness=0)
    assert data_files_read(store) == set()
    assert values(lookup, range(100)) == ["old"] * 100
    old_files = data_files_read(store)
    assert len(old_files) == 4
    write(remote, "new", [7])
    remote.add_column("later", "INT")
    assert values(lookup, range(100)) == ["old"] * 7 + ["new"] + ["old"] * 92
    [new_file] = data_files_read(store)
    assert new_file not in old_files


def test_a_warm_lookup_asks_nothing_and_one_key_reads_one_bucket(store, remote):
    write(remote, "v", range(100))
    lookup = remote.lookup(max_staleness="1h")
    assert lookup.get(5) == {"id": 5, "v": "v"}
    assert len(data_files_read(store)) == 1
    assert (lookup.get(5), store.server.requests) == ({"id": 5, "v": "v"}, [])


def test_a_key_of_whole_seconds_needs_no_scan(store):
    catalog = cpaimon.connect(store.root, store.options)
    table = catalog.create_table("db.t", "id TIMESTAMP(0), v STRING", primary_keys=["id"], options={"bucket": 4})
    write(table, "v", [f"2024-01-01 00:00:{second:02}" for second in range(40)])
    lookup = table.lookup(max_staleness="1h")
    assert lookup.get("2024-01-01 00:00:07")["v"] == "v"
    assert len(data_files_read(store)) == 1
    assert (lookup.get("2024-01-01 00:00:07")["v"], store.server.requests) == ("v", [])


def test_a_refresh_does_not_stall_readers(store, remote):
    write(remote, "old")
    asked, may_answer = threading.Event(), threading.Event()
    lookup = remote.lookup(max_staleness=2)
    assert values(lookup) == ["old"] * 10

    def answer_late(request):
        asked.set()
        may_answer.wait(30)
        return store.faults(request)

    store.server.handler = answer_late
    try:
        while not asked.wait(0.01):
            assert lookup.get(1)["v"] == "old"
        assert lookup.get(1)["v"] == "old"
    finally:
        may_answer.set()


def test_a_failing_store_is_an_error_and_never_a_stale_row(store, remote):
    write(remote, "old")
    lookup = remote.lookup(max_staleness=0.01)
    assert lookup.get(1)["v"] == "old"
    write(remote, "new")
    store.faults.spoil(0, DENIED, DENIED)
    time.sleep(0.02)
    with pytest.raises(cpaimon.AccessDeniedError):
        lookup.get(1)
    store.faults.spoil(0, DENIED, where=lambda request: "/data-" in request.path)
    with pytest.raises(cpaimon.AccessDeniedError):
        values(lookup)
    assert values(lookup) == ["new"] * 10


def test_a_cold_batch_overlaps_its_reads(store, remote):
    write(remote, "v", range(100))
    lookup, waiting, most = remote.lookup(), set(), [0]

    def answer_slowly(request):
        waiting.add(request.client_port)
        time.sleep(0.05 * ("/data-" in request.path))
        most.append(len(waiting))
        waiting.discard(request.client_port)
        return store.faults(request)

    store.server.handler = answer_slowly
    assert values(lookup, range(100)) == ["v"] * 100
    assert max(most) > 1


def test_ctrl_c_ends_a_wait_and_the_lookup_goes_on(store, remote):
    write(remote, "v")
    lookup, may_answer = remote.lookup(), threading.Event()

    def interrupt(request):
        os.kill(os.getpid(), signal.SIGINT)
        store.server.handler = store.faults
        may_answer.wait(30)
        return store.faults(request)

    store.server.handler = interrupt
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            lookup.get(1)
    finally:
        signal.signal(signal.SIGINT, previous)
        may_answer.set()
    assert values(lookup) == ["v"] * 10


@pytest.mark.parametrize("staleness", ["1h", float("inf")])
def test_files_that_expire_underneath_are_replaced(create, staleness):
    table = create(options={"bucket": 2})
    write(table, "old")
    lookup, pinned = table.lookup(max_staleness=staleness), table.lookup(snapshot=1)
    lookup.get(0)
    write(table, "new")
    table.compact(full=True)
    table.expire_snapshots(1, "0s")
    assert values(lookup) == ["new"] * 10
    with pytest.raises(cpaimon.NotFoundError):
        pinned.get(1)


def test_a_snapshot_that_expires_during_a_refresh(store, remote):
    write(remote, "old")
    lookup = remote.lookup(max_staleness=0)
    writer = cpaimon.connect(store.root, store.options).table("db.t")
    write(writer, "brief")

    def expire_first(request):
        if "/manifest-list-" in request.path:
            store.server.handler = store.faults
            with once:
                if writer.snapshot().id == 2:
                    write(writer, "new")
                    writer.expire_snapshots(1, "0s")
        return store.faults(request)

    once, store.server.handler = threading.Lock(), expire_first
    assert (values(lookup), lookup.snapshot_id) == (["new"] * 10, 3)


def test_a_lost_file_is_an_error(create):
    table = create()
    write(table, "v")
    [file] = Path(table.location).rglob("data-*")
    file.unlink()
    with pytest.raises(cpaimon.NotFoundError, match=file.name):
        table.lookup(options={"scan.ignore-lost-files": True}).get(1)


def test_a_dropped_table_gives_no_more_rows(create):
    table = create()
    write(table, "v")
    lookup = table.lookup(max_staleness=0)
    assert lookup.get(1)["v"] == "v"
    cpaimon.drop_table(table.location)
    with pytest.raises(cpaimon.NotFoundError):
        lookup.get(1)


def test_a_snapshot_id_that_is_used_again(create):
    table = create()
    write(table, "first")
    write(table, "undone")
    lookup = table.lookup(max_staleness=0)
    assert lookup.get(1)["v"] == "undone"
    table.rollback(snapshot=1)
    write(table, "again")
    assert (lookup.get(1)["v"], lookup.snapshot_id) == ("again", 2)


@pytest.mark.parametrize(
    "change",
    [lambda t: t.set_type("v", "BYTES"), lambda t: t.rename_column("v", "w"), lambda t: t.drop_column("v")],
)
def test_a_change_to_a_returned_column_is_an_error(create, change):
    table = create("id BIGINT, v STRING, n INT")
    write(table, "v")
    lookup, narrow = table.lookup(max_staleness=0), table.lookup(["id"], max_staleness=0)
    change(table)
    with pytest.raises(cpaimon.ConflictError, match="open it again"):
        lookup.get(1)
    assert narrow.get(1) == {"id": 1}


def test_threads_share_a_lookup_until_it_is_closed(create):
    table = create(
        options={"bucket": 2, "write-only": False, "snapshot.num-retained.max": 3, "snapshot.num-retained.min": 3}
    )
    write(table, 0)
    lookup = table.lookup(max_staleness=0.004, memory_limit="16KB")

    def read():
        with pytest.raises(cpaimon.InvalidArgumentError, match="closed"):
            while True:
                [version] = set(values(lookup))
                assert int(lookup.get(3)["v"]) >= int(version)
                time.sleep(0.0005)

    with ThreadPoolExecutor() as threads:
        readers = [threads.submit(read) for _ in range(3)]
        with lookup:
            for version in range(1, 15):
                write(table, version)
        for reader in readers:
            reader.result()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_goes_on(create):
    table = create()
    write(table, 0)
    lookup, is_done = table.lookup(max_staleness=0.002, memory_limit="1KB"), threading.Event()

    def read():
        while not is_done.wait(0.0002):
            lookup.get(1)

    with ThreadPoolExecutor() as threads:
        reader = threads.submit(read)
        try:
            for version in range(1, 9):
                write(table, version)
                if (child := os.fork()) == 0:
                    try:
                        signal.alarm(30)
                        time.sleep(0.003)
                        is_right = values(lookup) == [str(version)] * 10
                        lookup.close()
                        os._exit(0 if is_right else 1)
                    finally:
                        os._exit(2)
                assert os.waitpid(child, 0)[1] == 0
        finally:
            is_done.set()
        reader.result()
