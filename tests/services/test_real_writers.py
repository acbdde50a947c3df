"""Tables are created, written and raced for on each real store and catalog, also beside Java."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import cpaimon
import pytest
from servers import Proxy, running
from support.java_catalog import java_catalog
from support.racing import (
    COLUMNS,
    FIRST_OF_JAVA,
    JAVA_PATIENCE,
    TABLES,
    as_table,
    check_race,
    race,
    rows_after,
    rows_in,
    rows_of,
)
from support.writable_stores import DROPPED, LATE_ERROR, LOST_REPLY, SENT_TWICE, Faults
from support.write_jobs import EFFORT

STORES, CATALOGS = ["s3", "gcs", "azure", "hdfs"], ["rest", "hive"]
BESIDE_JAVA = {
    "append": ([], [], {}),
    "fixed": (["id"], [], {"bucket": 2}),
    "ordered": (["id"], [], {"bucket": 2, "sequence.snapshot-ordering": "true", "write-only": "true"}),
    "dynamic": (["part", "id"], ["part"], {"dynamic-bucket.target-row-num": 6}),
}


class Services(contextlib.ExitStack):
    """Starts each server, and each one's Java clients, when first asked."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.started, self.clients = folder, {}, {}

    def options(self, name):
        if name not in self.started:
            (self.folder / name).mkdir()
            server = running(name, self.folder / name, CLASS_PATH_FILE=self.folder / "jars")
            # On local disk Java takes no lock by default, and we would go on if it were refused.
            self.started[name] = self.enter_context(server) | ({"lock.enabled": "true"} if name == "hive" else {})
        return self.started[name]

    def javas(self, name):
        if name not in self.clients:
            options = self.options(name)
            jars = (self.folder / "jars").read_text() if name == "hive" else None
            self.clients[name] = [self.enter_context(java_catalog(options, jars)) for _ in range(2)]
        return self.clients[name]


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    with Services(tmp_path_factory.mktemp("services")) as services:
        yield services


@pytest.mark.parametrize("name", STORES + CATALOGS)
def test_a_table_is_created_written_altered_renamed_and_dropped(services, name):
    catalog = cpaimon.connect(options=services.options(name))
    options = {"file-index.bitmap.columns": "n", "file-index.in-manifest-threshold": "1 b"}
    keys = {"primary_keys": ["day", "id"], "partition_keys": ["day"]}
    table = catalog.create_table("life.old", "day STRING, id INT, n INT", **keys, options=options)
    with pytest.raises(cpaimon.AlreadyExistsError):
        catalog.create_table("life.old", "a INT")
    odd = "a b/é+%3A"
    table.write([{"day": day, "id": id, "n": 0} for day in (odd, "mon") for id in (1, 2)])
    table = table.add_column("note", "STRING")
    table.write([{"day": odd, "id": 1, "n": 5, "note": "new"}, {"day": odd, "id": 2, "_row_kind": "-D"}])
    table.overwrite([{"day": "mon", "id": 3, "n": 6}])
    catalog.rename_table("life.old", "life.new")
    assert catalog.list_tables("life") == ["new"]
    table = catalog.table("life.new")
    table.write([{"day": "mon", "id": 3, "n": 7}])
    assert rows_in(table) == {(odd, 1, 5, "new"): 1, ("mon", 3, 7, None): 1}
    assert rows_in(table, filter="n = 7") == {("mon", 3, 7, None): 1}
    assert rows_in(table, snapshot=1).total() == 4
    catalog.drop_table("life.new")
    assert catalog.create_table("life.new", "a INT").scan().count() == 0
    catalog.drop_database("life", cascade=True)
    assert "life" not in catalog.list_databases()


@pytest.mark.parametrize(
    ("name", "address", "request_end"), [("rest", "uri", "/commit"), ("s3", "s3.endpoint", "/snapshot-")]
)
def test_a_commit_whose_reply_is_lost_is_made_once(services, serve, name, address, request_end):
    options = services.options(name)
    faults = Faults(Proxy(options[address]))
    patience = {"http.retry-delay": "1 ms", "http.max-retries": "2"}
    table = cpaimon.connect(options=options | patience | {address: serve(faults).url}).create_table("lost.t", "n INT")

    def commit(number):
        with table.writer(commit_user="job") as writer:
            writer.write([{"n": number}])
            return writer.commit(number)

    def is_commit(request):
        return request.method in ("PUT", "POST") and request.path.rstrip("0123456789").endswith(request_end)

    for number, fault in enumerate([LOST_REPLY, LATE_ERROR, SENT_TWICE, DROPPED], 1):
        faults.spoil(0, fault, where=is_commit)
        assert (commit(number).snapshot_id, faults.has_struck) == (number, True)
    for number, fault in enumerate([LOST_REPLY, DROPPED], 5):
        faults.spoil(0, fault, DROPPED, is_commit)
        # The REST server's tables are local, so its snapshot is found while it cannot be reached.
        is_found = (name, fault) == ("rest", LOST_REPLY)
        with contextlib.nullcontext() if is_found else pytest.raises(cpaimon.UnknownOutcomeError):
            commit(number)
        faults.mend()
        assert commit(number).was_committed_before == (fault == LOST_REPLY)
    assert rows_in(table) == {(number,): 1 for number in range(1, 7)}


@pytest.mark.parametrize(("name", "kind"), [*(("s3", kind) for kind in TABLES), ("gcs", "fixed"), ("azure", "fixed")])
def test_eight_writers_succeed_and_the_latest_commit_of_a_key_wins(services, name, kind):
    check_race(services.options(name), kind)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *(("rest", kind) for kind in BESIDE_JAVA),
        *(("hdfs", kind) for kind in (BESIDE_JAVA if EFFORT > 1 else ["fixed"])),  # Each takes long.
        ("hive", "append"),
    ],
)
def test_eight_writers_beside_java(services, name, kind):
    options, javas = services.options(name), services.javas(name)
    keys, partitions, table_options = BESIDE_JAVA[kind]
    catalog, table_name = cpaimon.connect(options=options), f"beside.{kind}"
    catalog.create_table(table_name, COLUMNS, primary_keys=keys, partition_keys=partitions, options=table_options)
    # Two Java writers would erase each other's keys from a hash index, and their numbers from a bucket.
    order = race(options, table_name, javas[:1] if kind in ("fixed", "dynamic") else javas)
    table = catalog.table(table_name)
    found, latest = rows_in(table), rows_after(order, keys)
    assert sorted(tuple(map(int, row)) for row in javas[0]("read", table_name)) == sorted(found.elements())
    if kind == "fixed":
        # Java does not renumber its rows, so its update may lose to an earlier one. Ours may not.
        assert sorted(row[1] for row in found.elements()) == sorted(row[1] for row in latest)
        assert set(found) <= {row for number in order for row in rows_of(number)}
        print(f"{(latest - found).total()} of {latest.total()} keys lost Java's later update")
        for snapshot in map(table.snapshot, range(1, table.snapshot().id + 1)):
            if snapshot.commit_identifier < FIRST_OF_JAVA:
                assert set(rows_of(snapshot.commit_identifier)) <= set(rows_in(table, snapshot=snapshot.id))
        assert all(row[2] >= FIRST_OF_JAVA for row in latest - found)
    else:
        assert found == latest
    if keys:  # A key that a hash index has lost would now be doubled.
        again = [(part, id, -1) for part, id, _ in found]
        table.write(as_table(again))
        assert rows_in(table) == dict.fromkeys(again, 1)


@pytest.mark.parametrize("kind", ["append", "fixed", "dynamic", "vectors"])
def test_compaction_beside_a_java_writer(services, kind):
    """Java's writer is `write-only`, as beside any other job that compacts."""
    java, name = services.javas("rest")[0], f"compacted.{kind}"
    keys, partitions, options = BESIDE_JAVA.get(kind, (["id"], [], {"bucket": 2, "deletion-vectors.enabled": "true"}))
    table = cpaimon.connect(options=services.options("rest")).create_table(name, COLUMNS, keys, partitions, options)
    numbers = range(FIRST_OF_JAVA, FIRST_OF_JAVA + 12 * EFFORT)

    def write():
        for number in numbers:
            rows, options = [list(map(str, row)) for row in rows_of(number)], JAVA_PATIENCE | {"write-only": "true"}
            java("commit", name, {"user": "java", "identifier": number, "rows": rows, "options": options})

    with ThreadPoolExecutor() as pool:
        writing, compactions = pool.submit(write), 0
        while not writing.done():
            compactions += bool(table.compact(full=True).snapshot_id)
        writing.result()
    table.compact(full=True)
    assert compactions > 1
    assert rows_in(table) == rows_after(numbers, keys)
    assert sorted(tuple(map(int, row)) for row in java("read", name)) == sorted(rows_in(table).elements())
    assert table.check(deep=True).ok
