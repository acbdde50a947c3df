"""Other writers, expiry, rollbacks and failures, between reading the latest snapshot and publishing the next."""

import json
import shutil
import struct
import threading
import time

import pytest
from support.committing import DYNAMIC, STATIC, added, deleted, index_file, indexes, live, orphans, path_of, snapshots
from support.made_table import DELETE, File, binary_row


def once(action):
    """A hook that acts before the first try only."""
    pending = [action]

    def hook(_):
        while pending:
            pending.pop()()
        return "y"

    return hook


def sequences(table, file):
    entry = live(table.root)[file.name]["_FILE"]
    return entry["_MIN_SEQUENCE_NUMBER"], entry["_MAX_SEQUENCE_NUMBER"]


def test_a_writer_is_told_its_buckets_next_sequence_number_and_count(make, committer):
    table = make()
    old = File(sequence=40, total_buckets=2)
    table.commit([old, File(day=2, sequence=7), File(day=2, bucket=1, sequence=90)])
    one = committer(table)
    assert [one.bucket(1), one.bucket(2), one.bucket(2, 3), one.bucket(3)] == [(41, 2), (8, 4), (0, 4), (0, 0)]
    assert "day=1: it has 2 buckets" in one.refusal("conflict", files=added(table, File(sequence=50)))
    one.commit(mode=DYNAMIC, files=added(table, File()))
    assert one.bucket(1)[1] == 4
    one.commit(mode=STATIC, day=1)
    assert one.bucket(1)[1] == 0


def test_a_writer_whose_snapshot_has_expired_catches_up(make, committer):
    table = make()
    table.commit([File(sequence=5)])
    one = committer(table)
    one.ask("has", 1)
    table.commit([File(sequence=8)], merges_manifests=True)
    table.expire_before(2)
    assert one.bucket() == (9, 4)


@pytest.mark.parametrize(
    ("theirs", "redos"),
    [(File(ids=(99, 200)), 1), (File(ids=(100, 200)), 0), (File(bucket=1), 0), (File(day=2), 0)],
    ids=["same keys", "other keys", "other bucket", "other partition"],
)
def test_files_are_redone_only_if_their_keys_may_have_been_overtaken(make, committer, theirs, redos):
    table = make()
    ours, one = File(sequence=9), committer(table, hook="lock")
    one.on_hook = once(lambda: committer(table).commit(files=added(table, theirs)))
    answer = one.commit(files=added(table, ours))
    assert (answer.lost_races, answer.redos, sequences(table, ours)[0] > 9) == (1, redos, redos == 1)
    assert orphans(table.root) == set()


def test_stale_files_that_cannot_be_redone_are_a_conflict(make, committer):
    table = make()
    committer(table).commit(files=added(table, File()))
    assert "bucket 0" in committer(table).refusal("conflict", files=added(table, File()), redo_millis=-1)
    assert orphans(table.root) == set()


def test_an_append_tables_bucket_stays_in_the_order_of_its_commits(make, committer):
    table = make({"bucket": "4", "bucket-key": "id"}, keyed=False)
    ours, one = [File(), File(sequence=10)], committer(table, hook="lock")
    one.on_hook = once(lambda: committer(table).commit(files=added(table, File(rows=30))))
    assert one.commit(files=added(table, *ours)).redos == 0
    assert [sequences(table, file) for file in ours] == [(30, 39), (40, 49)]


def test_an_overwrite_removes_what_came_first(make, committer):
    table = make()
    ours, one = File(), committer(table, hook="lock")
    one.on_hook = once(lambda: committer(table).commit(files=added(table, File(bucket=2))))
    one.commit(mode=DYNAMIC, files=added(table, ours))
    assert (set(live(table.root)), orphans(table.root)) == ({ours.name}, set())


def test_a_twin_with_the_same_identifier_commits_alone(make, committer):
    table = make()
    one = committer(table, "etl", "lock")
    one.on_hook = once(lambda: committer(table, "etl").commit(files=added(table, File()), identifier=1))
    assert one.commit(files=added(table, File()), identifier=1).was_committed
    assert (len(live(table.root)), orphans(table.root)) == (1, set())


def test_changes_that_depend_on_rows_are_stale_after_a_write_but_not_a_compaction(make, committer):
    table = make({"bucket": "-1"})
    file, one = File(), committer(table)
    one.commit(files=added(table, file))
    [base] = snapshots(table.root)
    one.commit(compacted=deleted(table, file) + added(table, File(level=5)))
    one.commit(files=added(table, File(day=2)), base=base)
    assert one.refusal("conflict", files=added(table, File(day=3)), base=base) == "must reroute"


def hash_index(table, bucket, *hashes):
    return index_file(table, "HASH", struct.pack(f">{len(hashes)}I", *hashes), bucket)


def hashes(table):
    found = {}
    for index in indexes(table.root, snapshots(table.root)[-1]):
        content = (table.root / "index" / index["_FILE_NAME"]).read_bytes()
        assert index["_BUCKET"] not in found
        found[index["_BUCKET"]] = sorted(struct.unpack(f">{index['_ROW_COUNT']}I", content))
    return found


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"),
    [
        ((0, 1, 2, 2**32 - 1), (0, 1, 2, 0), {0: [0, 1, 2, 2**32 - 1]}),
        ((0, 1, 2, 3), (0, 1, 2, 3), {0: [1, 2, 3]}),
        ((0, 1, 2, 3), None, {0: [1, 2, 3]}),
        ((1, 3), (0, 1, 2, 4), {0: [1, 2, 4], 1: [3]}),
        ((1, 3), (1, 4), {0: [1, 2], 1: [3, 4]}),
        ((1, 3), (0, 1, 2, 3), None),
        ("truncate", None, {0: [1, 2]}),
        ("overwrite", None, None),
    ],
)
def test_hash_indexes_are_merged_unless_a_key_went_to_another_bucket(make, committer, theirs, ours, expected):
    table = make({"bucket": "-1"})
    other, base = committer(table), [hash_index(table, 0, 1, 2)]
    other.commit(files=added(table, File()), indexes=base)
    if theirs == "truncate":
        other.commit(mode=STATIC)
    elif theirs == "overwrite":
        other.commit(mode=STATIC, files=added(table, File(bucket=1)), indexes=[hash_index(table, 1, 2)])
    else:
        other.commit(
            files=added(table, File(bucket=theirs[0])), indexes=[hash_index(table, *theirs)], base_indexes=base
        )
    answer = committer(table).attempt(
        files=added(table, File(bucket=ours[0] if ours else 0)),
        indexes=[hash_index(table, *ours)] if ours else [],
        base_indexes=base,
    )
    assert (hashes(table) if answer.status == "ok" else answer.message) == (expected or "must reroute")
    assert orphans(table.root) == set()


def test_a_compaction_that_lost_its_files_leaves_the_winners(make, committer):
    table = make()
    file, one = File(), committer(table)
    one.commit(files=added(table, file))
    one.commit(compacted=deleted(table, file) + added(table, File(level=4, name=file.name)))
    message = one.refusal(
        "conflict",
        compacted=deleted(table, file) + added(table, File(level=5, name=file.name), File(ids=(200, 300), level=5)),
    )
    assert f"already removed or moved {file.name}" in message
    assert (path_of(table, file).exists(), orphans(table.root)) == (True, set())


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (File(level=3, ids=(99, 120)), "conflict"),
        (File(level=3, ids=(100, 120)), "ok"),
        (File(level=0, sequence=5), "conflict"),
        (File(level=0, sequence=500), "ok"),
        (File(level=5), "ok"),
    ],
)
def test_a_compaction_keeps_each_level_one_run_under_all_newer_records(make, committer, other, status):
    table = make()
    file = File(sequence=100)
    table.commit([file, other])
    compacted = deleted(table, file) + added(table, File(level=3, sequence=100))
    assert committer(table).attempt(compacted=compacted).status == status


def vectors(table, *files):
    ranges = [{"f0": file.name, "f1": 1, "f2": 20, "_CARDINALITY": 1} for file in files]
    return index_file(table, "DELETION_VECTORS", b"vector", _DELETIONS_VECTORS_RANGES=ranges)


@pytest.mark.parametrize("keyed", [True, False])
def test_no_deletion_vector_is_lost(make, committer, keyed):
    table = make({"deletion-vectors.enabled": "true"}, keyed)
    a, b, one = File(), File(), committer(table)
    table.commit([a, b])
    first = vectors(table, a)
    one.commit(indexes=[first])
    assert snapshots(table.root)[-1]["commitKind"] == "OVERWRITE"
    for changes in [{"indexes": [vectors(table, a)]}, {"compacted": deleted(table, a)}]:
        assert "deletion vectors of bucket 0" in one.refusal("conflict", **changes)
    assert "has removed" in one.refusal("conflict", indexes=[first | {"_KIND": DELETE}, vectors(table, a, File())])
    # A bucket has one index for all its files, unless the table has no buckets.
    assert one.attempt(indexes=[vectors(table, b)]).status == ("conflict" if keyed else "ok")
    one.commit(indexes=[vectors(table, a), first | {"_KIND": DELETE}])
    assert "already replaced" in one.refusal("conflict", indexes=[first | {"_KIND": DELETE}])
    assert len(indexes(table.root, snapshots(table.root)[-1])) == (1 if keyed else 2)


@pytest.mark.parametrize("keyed", [True, False])
@pytest.mark.parametrize("has_index", [True, False])
@pytest.mark.parametrize("theirs", ["marks", "rewrites", "marks as it compacts", "compacts"])
@pytest.mark.parametrize("ours", ["marks", "rewrites", "marks as it compacts", "compacts"])
def test_only_one_of_two_commits_changes_a_files_rows(make, committer, keyed, has_index, theirs, ours):
    table = make({"deletion-vectors.enabled": "true"}, keyed)
    file, one = File(), committer(table)
    table.commit([file])
    old = [vectors(table, file)] if has_index else []
    one.commit(indexes=old)

    def changes(action):
        index_changes, files = [index | {"_KIND": DELETE} for index in old], []
        if action.startswith("marks"):
            index_changes.append(vectors(table, file))
            index_changes[-1]["_DELETIONS_VECTORS_RANGES"][0]["_CARDINALITY"] = 2
        else:
            files = deleted(table, file) + added(table, File(level=5 * keyed))
        if "compacts" in action:
            return {"compacted": files, "compacted_indexes": index_changes}
        return {"files": files, "indexes": index_changes}

    racer = committer(table, hook="lock")
    racer.on_hook = once(lambda: one.commit(**changes(theirs)))
    racer.refusal("conflict", **changes(ours))
    assert (len(snapshots(table.root)), orphans(table.root)) == (2 + has_index, set())


def test_a_file_is_told_from_one_of_its_name_in_another_partition(make, committer):
    table = make({"deletion-vectors.enabled": "true"}, keyed=False)
    first, one = File(), committer(table)
    second, third = File(day=2, name=first.name), File(day=3, name=first.name)
    table.commit([first, second, third])

    def marks(file):
        return vectors(table, file) | {"_PARTITION": binary_row(file.day)}

    one.commit(indexes=[marks(first)])
    one.commit(files=deleted(table, third))
    assert "has removed" in one.refusal("conflict", indexes=[marks(second), marks(third)])
    one.commit(indexes=[marks(second)])


def alter(table, change):
    schema = json.loads((table.root / "schema/schema-0").read_text()) | {"id": 1}
    change(schema)
    (table.root / "schema/schema-1").write_text(json.dumps(schema))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda schema: schema["options"].update(bucket="8"), "'bucket' has changed"),
        (lambda schema: schema["options"].update({"sequence.field": "id"}), "'sequence.field' has changed"),
        (lambda schema: schema["fields"][2].update(type="BIGINT NOT NULL"), "'amount' has become NOT NULL"),
        (lambda schema: schema.update(primaryKeys=[]), "keys have changed"),
        (lambda s: (s["fields"][2].update(name="sum"), s["options"].update({"sequence.field": "sum"})), None),
    ],
)
def test_a_table_that_was_altered_takes_only_files_that_still_fit(make, committer, change, words):
    table = make({"sequence.field": "amount"})
    one = committer(table)
    one.commit(files=added(table, File()))
    alter(table, change)
    answer = one.attempt(files=added(table, File(day=2)))
    assert (answer.status, (words or "") in answer.message) == ("conflict" if words else "ok", True)


@pytest.mark.parametrize("is_recreated", [False, True])
@pytest.mark.parametrize("is_at_last_moment", [False, True])
def test_nothing_is_committed_to_a_table_that_was_dropped(make, committer, is_recreated, is_at_last_moment):
    table = make()
    one = committer(table, hook="lock")
    one.commit(files=added(table, File()))

    def drop():
        for folder in ("snapshot", "schema"):
            shutil.rmtree(table.root / folder)

    def recreate():
        schema = json.loads((table.root / "schema/schema-0").read_text())
        drop()
        (table.root / "schema").mkdir()
        (table.root / "schema/schema-0").write_text(json.dumps(schema | {"timeMillis": 5}))

    action = recreate if is_recreated else drop
    one.on_hook = once(action if is_at_last_moment else lambda: None)
    if not is_at_last_moment:
        action()
    message = one.refusal("not_found", files=added(table, File(day=2)))
    assert ("replaced" if is_recreated else "dropped") in message
    assert snapshots(table.root) == []


@pytest.mark.parametrize("regrown", [0, 1])
def test_a_commit_does_not_undo_a_rollback(make, committer, regrown):
    table = make()
    kept, ours, one = [File()], File(day=3), committer(table, hook="lock")
    table.commit(kept)
    table.commit([File(day=2)])

    def roll_back():
        table.drop_snapshots([2])
        for _ in range(regrown):
            kept.append(File(day=4))
            table.commit(kept[-1:])

    one.on_hook = once(roll_back)
    assert one.commit(files=added(table, ours)).snapshot == len(snapshots(table.root)) == 2 + regrown
    assert set(live(table.root)) == {file.name for file in [*kept, ours]}


@pytest.mark.parametrize(
    ("before", "meanwhile", "expired", "outcome"),
    [(1, 0, [1], 2), (1, 3, [1, 2, 3], 5), (0, 3, [1, 2], 4), (1, 2, [1, 2], "unknown_outcome")],
)
def test_an_id_that_expiry_has_freed_is_no_commit(make, committer, before, meanwhile, expired, outcome):
    table = make()
    ours, one = File(day=9), committer(table, hook="lock")
    for _ in range(before):
        table.commit([File()])

    def race():
        for _ in range(meanwhile):
            table.commit([File()])
        table.drop_snapshots(expired)

    one.on_hook = once(race)
    answer = one.attempt(files=added(table, ours))
    assert (answer.snapshot or answer.status) == outcome
    assert (ours.name in live(table.root)) == (answer.status == "ok")


def test_retries_end_where_the_options_say(make, committer):
    table = make({"commit.max-retries": "2", "commit.min-retry-wait": "1 ms"})
    one = committer(table, hook="lock")
    one.on_hook = lambda _: table.commit([File(day=2)]) or "y"
    assert "3 times" in one.refusal("conflict", files=added(table, File()))
    assert orphans(table.root) == set()


def test_a_server_that_always_refuses_is_not_asked_for_ever(make, committer):
    table = make({"commit.max-retry-wait": "0 ms"})
    one = committer(table, hook="server")
    one.on_hook = lambda _: "n"
    assert "no other commit has come first" in one.refusal("conflict", files=added(table, File()))
    assert orphans(table.root) == set()


def test_a_slow_writer_gets_its_turn(make, committer):
    table = make()
    stop = threading.Event()

    def keep_committing(one):
        while not stop.is_set():
            one.commit(files=added(table, File(day=2)))

    busy = [threading.Thread(target=keep_committing, args=[committer(table)]) for _ in range(2)]
    slow = committer(table, hook="lock", options={"commit.max-retries": "20"})
    slow.on_hook = lambda _: time.sleep(0.15) or "y"
    for thread in busy:
        thread.start()
    answer = slow.attempt(files=added(table, File()))
    stop.set()
    for thread in busy:
        thread.join()
    assert answer.status == "ok", answer.message
    assert orphans(table.root) == set()


@pytest.mark.parametrize("text", ["1 0 0 0 100", "1 0 0 9000000000000 100", "2 0 0", "?"])
def test_a_turn_that_a_dead_writer_asked_for_runs_out(make, committer, text):
    table = make()
    (table.root / "manifest/.turn-main").write_text(text)
    assert committer(table).commit(files=added(table, File())).snapshot == 1


class Server:
    """Answers each request by the next of `answers`, and publishes it first if that starts with "+"."""

    def __init__(self, table, *answers):
        self.table, self.answers, self.requests = table, list(answers), []

    def __call__(self, request):
        self.requests.append(request)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if answer.startswith("+"):
            id = json.loads(request["snapshot"])["id"]
            (self.table.root / f"snapshot/snapshot-{id}").write_text(request["snapshot"])
        return answer[-1]


def test_a_server_is_sent_what_changes_in_each_partition(make, committer):
    table = make({"partition.default-name": "a/b=c%"})
    one = committer(table, hook="server")
    one.on_hook = server = Server(table, "+y")
    one.commit(files=added(table, File(), File(rows=5), File(day=2)))
    null = added(table, File(day=None))
    (table.root / "day=None").rename(table.root / "day=a%2Fb%3Dc%25")
    one.commit(mode=STATIC, files=null)
    assert [request["partitions"] for request in server.requests] == [
        [["1", 15, 2000, 2, 4], ["2", 10, 1000, 1, 4]],
        [["1", -15, -2000, -2, 4], ["2", -10, -1000, -1, 4], ["a/b=c%", 10, 1000, 1, 4]],
    ]
    assert [request["base"] for request in server.requests] == ["", snapshots(table.root)[0]["uuid"]]
    assert not (table.root / "snapshot/LATEST").exists()


@pytest.mark.parametrize(
    ("answers", "status", "has_orphans"),
    [
        (["+?"], "ok", False),
        (["+n"], "ok", False),
        (["?", "+y"], "ok", False),
        (["?", "+n"], "ok", False),
        (["n", "+y"], "ok", False),
        (["?"], "unknown_outcome", True),
        (["?", "!"], "unknown_outcome", True),
        (["!"], "io", False),
    ],
)
def test_a_lost_reply_is_found_out_and_nothing_is_deleted_in_doubt(make, committer, answers, status, has_orphans):
    table = make()
    file, one = File(), committer(table, hook="server")
    one.on_hook = Server(table, *answers)
    assert one.attempt(files=added(table, file)).status == status
    assert (len(snapshots(table.root)), path_of(table, file).exists()) == (status == "ok", status != "io")
    assert bool(orphans(table.root)) == has_orphans


@pytest.mark.parametrize("mode", [0, DYNAMIC])
def test_any_allocation_may_fail(make, committer, mode):
    table = make({"bucket": "-1", "manifest.merge-min-count": "2"})
    old, base, one = File(), [hash_index(table, 0, 1)], committer(table, "etl")
    one.commit(files=added(table, old), indexes=base)
    one.commit(files=added(table, File(sequence=10)), indexes=[hash_index(table, 0, 1, 2)], base_indexes=base)
    before = set(table.root.rglob("*"))
    for number in range(1, 10_000):
        file = File()
        changes = {"files": added(table, file), "indexes": [hash_index(table, 0, 1, 3)], "base_indexes": base}
        last = number if number % 2 else 10**9
        answer = one.attempt(mode=mode, identifier=1, changelog=added(table, File()), failing=(number, last), **changes)
        assert answer.status in ("ok", "no_memory"), answer.message
        assert len(snapshots(table.root)) == 2 + (answer.status == "ok")
        if answer.status == "ok":
            assert file.name in live(table.root)
            assert hashes(table) == {0: [1, 3] if mode == DYNAMIC else [1, 2, 3]}
        if answer.allocations < number:
            break
        for path in set(table.root.rglob("*")) - before:
            path.unlink()
        (table.root / "snapshot/LATEST").write_text("2")
    assert 100 < number < 9_999
