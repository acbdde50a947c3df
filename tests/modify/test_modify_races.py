"""Another writer commits just before a delete or update does. The rows must be as if the two had run in that order."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import chain, product
from pathlib import Path

import cpaimon
import pytest
from support.committing import orphans, snapshots
from support.modify_model import EFFORT, Model, as_counter, create, draw_filter, rows_in
from support.modify_model import KINDS as ALL_KINDS
from support.storage import serve
from support.writable_stores import open_store

__all__ = ["serve"]


def rows(ids, n, part=1):
    return [{"part": part, "id": id, "n": n, "s": "a"} for id in ids]


def compact_and_expire(table):
    table.compact(full=True)
    table.expire_snapshots(keep=1, older_than=timedelta(0))


RIVALS = {
    "adds a match": lambda table: table.write(rows([20], 1)),
    "writes other keys": lambda table: table.write(rows([21], 50) + rows([1], 50, part=3)),
    "writes the keys": lambda table: table.write(rows([1, 2, 3], 50)),
    "deletes a neighbour": lambda table: table.delete("id = 4"),
    "deletes the matches": lambda table: table.delete("n = 1"),
    "unmatches one": lambda table: table.update({"n": 50}, "id = 2"),
    "makes one match": lambda table: table.update({"n": 1}, "id = 5"),
    "drops the partition": lambda table: table.delete("part = 1"),
    "compacts": lambda table: table.compact(full=True),
    "adds a column": lambda table: (table.add_column("more", "INT"), table.update({"more": 1}, "true")),
}
OURS = {
    "delete": lambda table: table.delete("n = 1"),
    "update": lambda table: table.update({"s": "new"}, "n = 1"),
    "drop": lambda table: table.delete("part = 1"),
}


@pytest.fixture
def store(serve):
    return open_store("s3", serve)


def before_request(store, is_chosen, action):
    """Gives a list that has an item once the action has run."""
    handler, done = store.faults.handler, []

    def answer(request):
        if not done and is_chosen(request):
            done.append(True)
            action()
        return handler(request)

    store.faults.handler = answer
    return done


def is_publishing(request):
    return request.method == "PUT" and "/snapshot-" in request.path


def filled(catalog, kind):
    table = create(catalog, kind, more=None if kind.startswith(("append", "dynamic", "cross")) else {"bucket": "1"})
    table.write(rows([0, 1, 2], 1) + rows([3, 4], 9))
    table.write(rows([5, 6], 9) + rows([7], 9, part=2))
    return table


def check_race(store, catalog, kind, rival, ours, when=is_publishing):
    serial = filled(catalog, kind)
    rival(serial)
    expected = ours(serial)
    raced = filled(cpaimon.connect(store.root, options=store.options), kind)
    other = cpaimon.connect(store.root, options=store.options).table(f"db.{kind}")
    done = before_request(store, when, lambda: rival(other))
    result = ours(raced)
    assert done
    assert (result.rows, result.snapshot_id is None) == (expected.rows, expected.snapshot_id is None)
    assert sorted(map(repr, raced.scan().to_pylist())) == sorted(map(repr, serial.scan().to_pylist()))


KINDS = ["append", "append_vectors", "bucketed_vectors", "dynamic", "vectors", "summed", "summed_vectors"]
CASES = list(product(KINDS, RIVALS, ["delete", "update"]))[:: 1 if EFFORT > 1 else 7]
CASES += [(kind, "adds a match", "drop") for kind in ("append_vectors", "dynamic")]


@pytest.mark.parametrize(("kind", "rival", "ours"), CASES)
def test_the_result_is_that_of_the_two_in_turn(store, catalog, kind, rival, ours):
    check_race(store, catalog, kind, RIVALS[rival], OURS[ours])


def test_keys_that_move_follow_a_write(store, catalog):
    check_race(
        store,
        catalog,
        "cross_partition",
        lambda table: table.write(rows([1], 50, part=2) + rows([20], 1)),
        lambda table: table.update({"part": 5}, "n = 1"),
    )


@pytest.mark.parametrize("kind", ["append", "summed"])
def test_files_that_expire_while_they_are_read_are_found_anew(store, catalog, kind):
    check_race(store, catalog, kind, compact_and_expire, OURS["delete"], lambda request: "/data-" in request.path)


def test_work_on_other_files_is_kept(store):
    table = filled(cpaimon.connect(store.root, options=store.options), "append")
    other = cpaimon.connect(store.root, options=store.options).table("db.append")
    before_request(store, is_publishing, lambda: other.write(rows([20], 1) + rows([21], 9)))
    store.server.requests.clear()
    assert table.delete("n = 1").rows == 4
    uploads = [request for request in store.server.requests if request.method == "PUT" and "/data-" in request.path]
    assert len(uploads) == 3  # The other's file, and one for each file with a match.


def test_a_limit_on_retries_leaves_nothing_behind(store):
    table = filled(cpaimon.connect(store.root, options=store.options), "append_vectors")
    other, left = cpaimon.connect(store.root, options=store.options).table("db.append_vectors"), []
    before = set(store.files())

    def rival():
        ours = set(store.files()) - before
        other.delete("id = 4")
        left.append(set(store.files()) - ours)

    before_request(store, is_publishing, rival)
    with pytest.raises(cpaimon.ConflictError, match=r"commit\.max-retries"):
        table.update({"s": "new"}, "n = 1", options={"commit.max-retries": 0})
    assert [set(store.files())] == left


def race_at_random(table, kind, seed):
    """Gives each commit's result, and what it was asked to do."""
    source, commits = Model(kind, seed), []
    for _ in range(5):
        action, written, values = source.draw.randrange(3), source.draw_rows(), source.draw_values()
        sql, holds = draw_filter(source.draw, drops=True)
        result = (
            table.write(written) if action == 0 else table.update(values, sql) if action == 1 else table.delete(sql)
        )
        if result.snapshot_id is not None:
            commits.append((result, written if action == 0 else None, values if action == 1 else None, holds))
    return commits


@pytest.mark.parametrize("seed", range(EFFORT))
@pytest.mark.parametrize("kind", [kind for kind in ALL_KINDS if "sequence" not in kind] if EFFORT > 1 else KINDS[1::2])
def test_threads_act_in_the_order_of_their_snapshots(catalog, kind, seed):
    table, model = create(catalog, kind), Model(kind)
    first = model.draw_rows()
    table.write(first)
    model.write(first)
    with ThreadPoolExecutor() as pool:
        shares = list(pool.map(lambda thread: race_at_random(table, kind, f"{seed} {thread}"), range(3)))

    # A result may name the compaction that followed. Each call has a commit user of its own.
    users = [snapshot["commitUser"] for snapshot in snapshots(Path(table.location))]
    commits = sorted(chain(*shares), key=lambda commit: users.index(users[commit[0].snapshot_id - 1]))
    for result, written, values, holds in commits:
        if written:
            model.write(written)
        else:
            assert result.rows == model.modify(values, holds)
    assert rows_in(table) == as_counter(model.rows)
    assert orphans(Path(table.location)) == set()
