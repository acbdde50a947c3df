import time
from pathlib import Path

import cpaimon
import pytest
from support.command import failure, output
from support.history import as_planned, column_of, edit, files_of, overwrite, rows_of, snapshots_of, tags_of


def command(table, name, *words):
    return output(name, table.location, *words, CPAIMON_WAREHOUSE="").replace(table.location, "T").strip()


def test_a_tag_is_created_renamed_and_deleted(create):
    table = overwrite(create({"tag.create-success-file": True}), 1, 2)
    assert command(table, "tag", "é 1", "--snapshot", 1, "--retain", "36 hours") == "Tagged snapshot 1 of T as é 1"
    assert command(table, "tag", "é 1", "--if-not-exists") == "Did not change T: it has the tag é 1"
    with pytest.raises(cpaimon.AlreadyExistsError):
        table.create_tag("é 1")
    table.expire_snapshots(1, "0s")
    table.create_tag("again", 1)
    assert command(table, "tag", "é 1", "--rename-to", "q1") == "Renamed the tag é 1 of T to q1"
    assert (tags_of(table), column_of(table, "tags", "time_retained")) == ({"again": 1, "q1": 1}, [None, "PT36H"])
    assert table.delete_tag("again").files == 1
    assert [path.name for path in Path(table.location, "tag/tag-success-file").iterdir()] == ["q1_SUCCESS"]
    assert command(table, "tag", "q1", "--delete").startswith("Removed the tag q1 of T, deleting 4 files")
    assert table.delete_tag("q1", if_exists=True).files == 0
    with pytest.raises(cpaimon.NotFoundError, match="no tag 'q1'"):
        table.delete_tag("q1")
    assert "does not go with --delete" in failure(2, "tag", "shop.orders", "x", "--delete", "--snapshot", 1)


@pytest.mark.parametrize("name", ["", "..", "../schema/schema-0", "a/b", "a\\b", "a:b", " a", "a\n", "x" * 201])
def test_a_name_stays_a_name(create, name):
    table = overwrite(create(), 1)
    table.create_tag("t")
    before = files_of(table)
    for call in (table.create_tag, table.create_branch, lambda name: table.rename_tag("t", name)):
        with pytest.raises(cpaimon.InvalidArgumentError):
            call(name)
    for call in (table.delete_tag, table.delete_branch, table.fast_forward, lambda name: table.rollback(tag=name)):
        with pytest.raises((cpaimon.InvalidArgumentError, cpaimon.NotFoundError)):
            call(name)
    assert files_of(table) == before


def test_branches_start_from_a_snapshot_a_tag_or_nothing(create):
    table = overwrite(create(), 1, 2)
    table.create_tag("one", 1)
    table.add_column("note", "STRING")
    assert command(table, "branch", "now") == "Created the branch now of T from snapshot 2"
    assert command(table, "branch", "then", "--tag", "one") == "Created the branch then of T from snapshot 1"
    assert command(table, "branch", "bare", "--empty") == "Created the branch bare of T with no rows"
    assert [rows_of(table, branch=name) for name in ("now", "then", "bare")] == [[(0, 2, None)], [(0, 1)], []]
    assert tags_of(table) == {"cpaimon-branch-now": 2, "one": 1}
    for name, error in [
        ("now", cpaimon.AlreadyExistsError),
        ("main", cpaimon.InvalidArgumentError),
        ("12", cpaimon.InvalidArgumentError),
    ]:
        with pytest.raises(error):
            table.create_branch(name)


def test_a_deleted_branch_leaves_nothing_and_its_name_is_free(create):
    table = overwrite(create(), 1)
    before = files_of(table)
    table.create_branch("dev")
    table.write([{"id": 5, "n": 5}], options={"branch": "dev"})
    assert rows_of(table, branch="dev") == [(0, 1), (5, 5)]
    as_planned(table, table.delete_branch, "dev")
    assert (files_of(table), column_of(table, "branches", "branch_name")) == (before, [])
    table.add_column("note", "STRING").create_branch("dev", empty=True)
    assert rows_of(table, branch="dev") == []
    table.set_options({"scan.fallback-branch": "dev"})
    with pytest.raises(cpaimon.InvalidArgumentError, match="in use by the option"):
        table.delete_branch("dev")


def test_a_branch_that_was_cut_short_says_so_and_can_be_made_again(create):
    table = overwrite(create(), 1)
    table.create_branch("dev")
    Path(table.location, "branch/branch-dev/schema/schema-0").unlink()
    with pytest.raises(cpaimon.NotFoundError, match="only partly created or deleted"):
        table.scan(branch="dev")
    overwrite(table, 2).create_branch("dev")
    assert (snapshots_of(table, branch="dev"), tags_of(table)) == ([2], {"cpaimon-branch-dev": 2})


def test_a_fast_forward_brings_rows_tags_and_schemas(create):
    table = overwrite(create(), 1, 2)
    table.create_branch("dev")
    branch = cpaimon.open_table(f"{table.location}$branch_dev").add_column("note", "STRING")
    branch.write([{"id": 1, "n": 3, "note": "new"}])
    branch.create_tag("ready")
    assert table.fast_forward("dev").files == 0
    table.delete_branch("dev")
    table.write([{"id": 2, "note": "more"}])
    assert (snapshots_of(table), tags_of(table)) == ([1, 2, 3, 4], {"ready": 3})
    assert rows_of(table) == [(0, 2, None), (1, 3, "new"), (2, None, "more")]


def test_a_fast_forward_discards_commits_only_when_told_to(create):
    table = overwrite(create(), 1)
    table.create_branch("dev")
    cpaimon.open_table(f"{table.location}$branch_dev").add_column("theirs", "INT").write([{"id": 1, "theirs": 7}])
    table.add_column("ours", "STRING").add_column("more", "INT").write([{"id": 2, "ours": "x"}])
    table.create_tag("lost")
    assert "give --yes" in failure(1, "branch", table.location, "dev", "--fast-forward", CPAIMON_WAREHOUSE="")
    done = table.fast_forward("dev", discard_commits=True)
    assert (done.snapshots, done.tags, table.schema.names) == (1, ["lost"], ["id", "n", "theirs"])
    assert rows_of(table) == [(0, 1, None), (1, None, 7)]
    assert table.remove_orphan_files("0s").files == 0


def test_a_rollback_deletes_what_came_later_but_for_what_a_branch_has(create):
    table = overwrite(create(), 1, 2, 3, 4)
    table.create_tag("early", 1)
    table.create_tag("late", 3)
    table.create_branch("dev", "late")
    table.set_consumer("reader", 5)
    with pytest.warns(match="consumer 'reader'"):
        done, gone = as_planned(table, table.rollback, 2)
    assert (done.snapshots, done.tags, set(done.locations)) == (2, ["late"], gone)
    assert (rows_of(table), tags_of(table), rows_of(table, branch="dev")) == ([(0, 2)], {"early": 1}, [(0, 3)])
    assert column_of(table, "consumers", "next_snapshot_id") == [3]


def test_a_branch_keeps_a_tag_in_a_table_that_is_rolled_back_past_it(create):
    table = overwrite(create(), 1, 2)
    table.create_branch("dev")
    table.rollback(1)
    assert (tags_of(table), rows_of(table, branch="dev")) == ({"cpaimon-branch-dev": 1}, [(0, 2)])


def test_a_rollback_restores_an_expired_snapshot_from_its_tag(create):
    table = overwrite(create(), 1, 2, 3, 4)
    table.create_tag("two", 2, retain="1d")
    table.expire_snapshots(1, "0s")
    assert command(table, "rollback", "--tag", "two").startswith("Rolled T back to snapshot 2, deleting 1 snapshot")
    assert "tagCreateTime" not in Path(table.location, "snapshot/snapshot-2").read_text()
    assert (snapshots_of(overwrite(table, 9)), rows_of(table, snapshot=2)) == ([2, 3], [(0, 2)])


def test_a_rollback_by_time_mends_a_damaged_latest_snapshot_too(create):
    table = overwrite(create(), 1, 2, 3)
    edit(table, "snapshot/snapshot-1", timeMillis=int(time.time() - 7200) * 1000)
    assert table.rollback(as_of="1 hour ago", dry_run=True).snapshot_id == 1
    Path(table.location, "snapshot/snapshot-3").write_text("{")
    with pytest.warns(match="left as orphans"):
        table.rollback(2)
    assert rows_of(table) == [(0, 2)]


def test_a_rollback_to_a_snapshot_that_has_lost_a_file_is_refused(create):
    table = overwrite(create(), 1)
    (first,) = (path for path in files_of(table) if "/bucket-" in path)
    Path(first).unlink()
    with pytest.raises(cpaimon.CorruptError, match="is lost"):
        overwrite(table, 2).rollback(1)
    assert rows_of(table) == [(0, 2)]


@pytest.mark.parametrize("options", [{"bucket": 1}, {"bucket": -1}, {"bucket": 1, "deletion-vectors.enabled": True}])
@pytest.mark.parametrize("commits_between", [0, 2])
def test_open_writers_and_caches_follow_a_rollback(create, options, commits_between):
    table = create(options | {"scan.manifest-entry-cache.max-snapshots": 4}, ["id"])
    with table.writer() as writer:
        ids = []
        for number in range(3):
            writer.write([{"id": number, "n": number}, {"id": 9, "n": number}])
            ids.append(writer.commit().snapshot_id)
            assert len(rows_of(table)) == number + 2
        writer.write([{"id": 2, "n": 20}])
        other = cpaimon.open_table(table.location)
        other.rollback(ids[0])
        for _ in range(commits_between):
            other.write([{"id": 9, "n": 50}])
        writer.write([{"id": 9, "n": 90}])
    assert rows_of(table) == [(0, 0), (2, 20), (9, 90)]
    assert table.check(deep=True).faults == []
