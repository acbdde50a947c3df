"""Java reads and goes on writing after expiry, tags, branches and rollback, in each kind of catalog."""

import contextlib

import cpaimon
import pytest
from servers import running
from support.history import column_of, rows_of, snapshots_of, tags_of
from support.java_catalog import java_catalog


@pytest.fixture(params=["filesystem", "rest", "hive"])
def clients(request, tmp_path):
    with contextlib.ExitStack() as stack:
        options, jars = {"warehouse": str(tmp_path)}, tmp_path / "jars"
        if request.param != "filesystem":
            options = stack.enter_context(running(request.param, tmp_path, CLASS_PATH_FILE=jars))
        java = stack.enter_context(java_catalog(options, jars.read_text() if request.param == "hive" else None))
        yield cpaimon.connect(options=options), java


def test_java_goes_on_after_each_kind_of_upkeep(clients):
    catalog, java = clients
    table = catalog.create_table("up.t", "id INT, n INT", primary_keys=["id"], options={"bucket": 1})

    def javas_rows(name="up.t", **options):
        return [tuple(map(int, row[:2])) for row in java("read", name, options)]

    for number in (1, 2, 3):
        java("write", "up.t", [["0", str(number)]])
    table.create_tag("first", 1, retain="36 h")
    table.rename_tag("first", "one")
    table.create_tag("gone", 2)
    table.create_branch("dev")
    table.compact(full=True)
    table.delete_tag("gone")
    assert table.expire_snapshots(1, "0s").snapshots == 3
    assert table.remove_orphan_files("0s").files == 0
    assert (javas_rows(), javas_rows(**{"scan.tag-name": "one"})) == ([(0, 3)], [(0, 1)])

    # Java's own expiry, on either side, leaves the other whole.
    for name in ("up.t", "up.t$branch_dev"):
        java("write", name, [["1", str(len(name))]])
        java("expire", name)
    assert (javas_rows(), javas_rows("up.t$branch_dev")) == ([(0, 3), (1, 4)], [(0, 3), (1, 15)])

    with pytest.raises(cpaimon.ConflictError):
        table.fast_forward("dev")
    table.fast_forward("dev", discard_commits=True)
    table.delete_branch("dev")
    java("write", "up.t", [["2", "2"]])
    assert rows_of(table) == javas_rows() == [(0, 3), (1, 15), (2, 2)]
    assert (column_of(table, "branches", "branch_name"), tags_of(table)) == ([], {"one": 1})

    table.rollback(4)
    assert javas_rows() == [(0, 3), (1, 15)]
    table.rollback(tag="one")
    java("write", "up.t", [["3", "3"]])
    assert (rows_of(table), javas_rows(), snapshots_of(table)) == ([(0, 1), (3, 3)], [(0, 1), (3, 3)], [1, 2])
    assert table.remove_orphan_files("0s").files == 0

    table.create_branch("wider")
    catalog.table("up.t$branch_wider").add_column("note", "STRING").write([{"id": 4, "n": 4, "note": "new"}])
    table.fast_forward("wider")
    assert java("read", "up.t", {})[-1] == ["4", "4", "new"]


def test_java_streams_our_long_lived_changelogs_and_expires_them(tmp_path):
    retained = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1, "changelog.num-retained.max": 4}
    options = retained | {"bucket": 1, "changelog-producer": "input", "num-sorted-run.compaction-trigger": 99}
    table = cpaimon.connect(tmp_path).create_table("up.t", "id INT, n INT", primary_keys=["id"], options=options)
    table.write([{"id": 0, "n": 1}])
    table.create_tag("long", retain="1 d")
    for number in range(2, 7):
        table.write([{"id": 0, "n": number}])
    table.create_tag("brief", retain="1 ms")
    with java_catalog({"warehouse": str(tmp_path)}) as java:
        assert java("stream", "up.t", {"scan.snapshot-id": "3"}) == [["0", str(number)] for number in range(3, 7)]
        java("write", "up.t", [["0", "7"]])
    assert table.stream(start="earliest", until="latest").to_reader().read_all()["n"].to_pylist() == [4, 5, 6, 7]
    assert (tags_of(table), table.remove_orphan_files("0s").files) == ({"long": 1}, 0)
