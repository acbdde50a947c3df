import contextlib
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cpaimon
import pytest
from support.command import failure, output
from support.history import as_planned, backdate, edit, files_of, overwrite, rows_of, snapshots_of, tags_of
from support.paths import WAREHOUSE

HOUR = 3_600_000
TWO = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 2}


def hours_ago(table, **hours):
    for name, count in hours.items():
        edit(table, f"snapshot/snapshot-{name[1:]}", timeMillis=int(time.time() * 1000 - count * HOUR))


def data_files(table):
    return [path for path in files_of(table) if "/bucket-" in path]


def test_expiry_deletes_exactly_what_it_reports(create):
    table = overwrite(create(), 1, 2, 3, 4)
    done, gone = as_planned(table, table.expire_snapshots, keep=2, older_than=timedelta(0))
    assert (done.snapshot_id, done.snapshots, set(done.locations)) == (3, 2, gone)
    assert (snapshots_of(table), len(data_files(table))) == ([3, 4], 2)
    assert Path(table.location, "snapshot/EARLIEST").read_text() == "3"
    assert rows_of(table, snapshot=3) == [(0, 3)]


def test_a_snapshot_is_as_old_as_the_one_that_replaced_it(create):
    table = overwrite(create(), 1, 2, 3, 4)
    hours_ago(table, s1=9, s2=8, s3=0.5)
    assert table.expire_snapshots().kept_because == "it is among the newest 10"
    assert table.expire_snapshots(keep=1).kept_because == "the snapshot after it is too recent"
    assert snapshots_of(table) == [2, 3, 4]


@pytest.mark.parametrize(
    "age",
    ["2h", " 2 Hours ", "120min", "1h 60m", "2 hours ago", "PT2H", "0.08d", timedelta(hours=2), "utc", "zoned", "text"],
)
def test_ages_and_times_are_read_as_people_write_them(create, age):
    moment = datetime.now(UTC) - timedelta(hours=2)
    moments = {"utc": moment.replace(tzinfo=None), "zoned": moment, "text": f"{moment:%Y-%m-%d %H:%M}"}
    table = overwrite(create(), 1, 2, 3, 4)
    hours_ago(table, s1=4, s2=3, s3=1)
    assert table.expire_snapshots(1, moments.get(age, age)).snapshot_id == 2


@pytest.mark.parametrize(
    ("age", "cause"),
    [
        ("7", "needs a unit"),
        ("-1d", "negative"),
        (timedelta(days=-1), "negative"),
        ("3M", "minutes or months"),
        ("12:30", "time of day"),
        ("01/02/2024", "ambiguous"),
        ("2999-01-01", "in the future"),
        ("", "neither an age"),
        ("soon", "neither an age"),
        (7, "must be a timedelta"),
    ],
)
def test_an_unclear_age_is_refused(create, age, cause):
    table = overwrite(create(), 1, 2)
    for call in (table.expire_snapshots, table.remove_orphan_files):
        with pytest.raises(cpaimon.InvalidArgumentError, match=cause):
            call(older_than=age)


def test_commits_expire_by_the_options_unless_write_only(create):
    assert snapshots_of(overwrite(create(TWO), 1, 2, 3, 4)) == [3, 4]
    table = overwrite(create(TWO | {"write-only": True}), 1, 2, 3, 4, 5)
    assert snapshots_of(table) == [1, 2, 3, 4, 5]
    table.write([{"id": 1}], options={"write-only": False, "snapshot.expire.limit": 2})
    assert snapshots_of(table) == [3, 4, 5, 6]
    table.expire_snapshots()
    assert snapshots_of(table) == [5, 6]


def test_an_open_writer_keeps_what_the_table_has_since_been_told_to(create):
    table = create(TWO)
    with table.writer() as writer:
        cpaimon.open_table(table.location).set_options({"snapshot.num-retained.max": 4})
        for number in range(5):
            writer.write([{"id": number}])
            writer.commit()
    assert snapshots_of(table) == [2, 3, 4, 5]


def test_an_open_table_expires_once_the_time_has_come(create):
    table = overwrite(create({"snapshot.num-retained.min": 1, "snapshot.time-retained": "400 ms"}), 1, 2, 3)
    time.sleep(0.45)
    assert snapshots_of(overwrite(table, 4))[0] == 3


def test_a_consumer_holds_expiry_back_until_it_expires_itself(create):
    table = create(TWO | {"consumer.expiration-time": "1 h"})
    table.set_consumer("slow", 1)
    for number in range(5):
        table.write([{"id": number}])
    table.set_consumer("slow", 2)
    assert table.expire_snapshots(1, "0s").kept_because == "a consumer still needs it"
    assert snapshots_of(table) == [2, 3, 4, 5]
    backdate(Path(table.location, "consumer/consumer-slow"), 2)
    done, _ = as_planned(table, table.expire_snapshots, 1, "0s")
    assert (done.consumers, snapshots_of(table)) == (["slow"], [5])


@pytest.mark.parametrize("producer", ["input", "none"])
def test_changelogs_outlive_their_snapshots(create, producer):
    options = TWO | {"changelog-producer": producer, "changelog.num-retained.max": 8, "bucket": 1}
    table = create(options, ["id"])
    for number in range(1, 7):
        table.write([{"id": 0, "n": number}])
        table.compact(full=True)
    assert snapshots_of(table) == [11, 12]
    names = {path.name for path in Path(table.location, "changelog").iterdir()}
    assert names == {"EARLIEST", "LATEST", *(f"changelog-{id}" for id in range(5, 11))}
    assert table.remove_orphan_files("0s").files == 0
    assert table.stream(start=5, until="latest").to_reader().read_all()["n"].to_pylist() == [3, 4, 5, 6]


def test_tags_and_branches_keep_their_files_even_with_no_tag_between_them(create):
    table = overwrite(create(), 1, 2, 3, 4)
    table.create_tag("one", 1)
    table.create_branch("dev", snapshot=3)
    table.delete_tag("cpaimon-branch-dev")
    table.expire_snapshots(1, "0s")
    assert (rows_of(table, tag="one"), rows_of(table, branch="dev"), len(data_files(table))) == ([(0, 1)], [(0, 3)], 3)


def test_expiry_of_a_branch_keeps_what_main_needs(create):
    table = overwrite(create(), 1, 2, 3)
    table.create_branch("dev", snapshot=2)
    table.delete_tag("cpaimon-branch-dev")
    branch = cpaimon.open_table(f"{table.location}$branch_dev")
    branch.delete_tag("cpaimon-branch-dev")
    for number in (7, 8, 9):
        branch.overwrite([{"id": 0, "n": number}], options=TWO)
    assert (snapshots_of(branch), rows_of(table, snapshot=2)) == ([4, 5], [(0, 2)])


def test_nothing_is_deleted_if_any_metadata_is_damaged(create):
    table = overwrite(create({"bucket": -1}, ["id"]), 1, 2, 3)
    table.create_tag("one", 1)
    table.create_branch("dev", snapshot=2)
    table.set_consumer("reader", 4)
    before = files_of(table)
    metadata = [path for path in map(Path, before) if path.parent.name in ("manifest", "tag", "snapshot")]
    for path in (path for path in metadata if not path.name.isupper()):
        whole = path.read_bytes()
        path.write_bytes(whole[:-9])
        for call in (lambda: table.expire_snapshots(1, "0s"), lambda: table.remove_orphan_files("0s")):
            with pytest.raises(cpaimon.Error, match=path.name):
                call()
        path.write_bytes(whole)
        assert files_of(table) == before


def test_a_failure_to_expire_leaves_the_commit_standing(create):
    table = overwrite(create(TWO), 1, 2)
    table.create_tag("bad")
    edit(table, "tag/tag-bad", baseManifestList="lost")
    with pytest.warns(match="stands, but expiry failed.*tag-bad"):
        overwrite(table, 3)
    with pytest.warns(match="left as orphans"):
        table.delete_tag("bad")
    assert snapshots_of(overwrite(table, 4)) == [3, 4]


def test_a_killed_expiry_of_javas_is_finished(create):
    table = overwrite(create(), 1, 2, 3)
    Path(table.location, "manifest", table.snapshot(1).json["deltaManifestList"]).unlink()
    with pytest.warns(match="had already lost a file"):
        table.expire_snapshots(1, "0s")
    assert (snapshots_of(table), len(data_files(table))) == ([3], 1)


def test_a_rerun_deletes_only_the_unneeded_files_of_a_journal(create, tmp_path):
    table = overwrite(create(), 1)
    root, (live,) = Path(table.location), data_files(table)
    left, outside = (
        folder / "data-01234567-0123-0123-0123-0123456789ab-0.parquet" for folder in (root / "bucket-0", tmp_path)
    )
    before = files_of(table)
    left.touch()
    outside.touch()
    paths = [
        outside,
        f"../{root.name}/schema/schema-0",
        "snapshot/snapshot-1",
        Path(live).relative_to(root),
        left.relative_to(root),
    ]
    journal = root / "snapshot/.freeing-01234567-0123-0123-0123-0123456789ab"
    journal.write_text("cpaimon-freeing 1\n" + "".join(f"{path}\0" for path in paths))
    assert table.expire_snapshots().locations == [str(left)]
    assert (files_of(table), outside.exists()) == (before, True)


def test_external_files_go_only_from_the_folders_that_the_table_names(create, tmp_path):
    options = {"data-file.external-paths": f"file://{tmp_path}", "data-file.external-paths.strategy": "round-robin"}
    table = overwrite(create(options), 1, 2)
    table.expire_snapshots(1, "0s")
    assert len(list(tmp_path.rglob("data-*"))) == 1
    edit(table, "schema/schema-0", options={})
    table = overwrite(cpaimon.open_table(table.location), 3)
    with pytest.warns(match="outside the table's folders"):
        table.expire_snapshots(1, "0s")
    assert len(list(tmp_path.rglob("data-*"))) == 1


@pytest.mark.parametrize(
    ("options", "tags"),
    [
        ({}, {"2024-02-28": 1, "2024-02-29": 3, "2024-03-03": 4}),
        ({"sink.process-time-zone": "+08:00"}, {"2024-02-28": 1, "2024-02-29": 2, "2024-03-03": 4}),
        ({"tag.creation-delay": "2 h"}, {"2024-02-28": 1, "2024-03-03": 4}),
        ({"tag.automatic-completion": True}, {"2024-02-28": 1, "2024-02-29": 3, "2024-03-01": 4}),
        ({"tag.num-retained-max": 1, "tag.period-formatter": "without_dashes"}, {"20240303": 4}),
        ({"tag.creation-period-duration": "36 h", "tag.num-retained-max": 1}, {"202403030000": 4}),
    ],
)
def test_automatic_tags_are_made_before_their_snapshots_expire(create, options, tags):
    table = overwrite(create(options | {"tag.automatic-creation": "process-time", "write-only": True}), 1, 2, 3, 4)
    for id, moment in enumerate(["02-29 10:00", "02-29 20:00", "03-01 01:00", "03-04 12:00"], 1):
        edit(
            table,
            f"snapshot/snapshot-{id}",
            timeMillis=int(datetime.fromisoformat(f"2024-{moment}Z").timestamp()) * 1000,
        )
    table.expire_snapshots(1)
    assert (tags_of(table), snapshots_of(table)) == (tags, [4])
    assert [rows_of(table, tag=tag) for tag in tags] == [[(0, id)] for id in tags.values()]
    assert len(data_files(table)) == len(tags)


def test_a_snapshot_stays_while_java_owes_it_a_tag(create):
    table = overwrite(create(TWO | {"tag.automatic-creation": "process-time", "tag.callbacks": "a.B"}), 1, 2, 3)
    assert "only Java can make" in table.expire_snapshots(1, "0s").kept_because
    assert (snapshots_of(table), tags_of(table)) == ([1, 2, 3], {})


def test_a_snapshot_that_the_tables_options_read_stays(create):
    table = overwrite(create(), 1, 2, 3).set_options({"scan.snapshot-id": 2})
    assert (table.expire_snapshots(1, "0s").snapshot_id, rows_of(table)) == (2, [(0, 2)])


def test_files_are_found_by_the_partition_keys_that_they_were_written_with(tmp_path):
    table = cpaimon.open_table(shutil.copytree(WAREHOUSE / "reports.db/replaced_partition_type", tmp_path / "t"))
    for tag in tags_of(table):
        table.delete_tag(tag)
    assert table.expire_snapshots(1, "0s").snapshots == 2
    assert len(data_files(table)) == table.system_table("files").scan().count()


def test_tags_expire_after_their_time(create):
    table = overwrite(create(TWO), 1)
    table.create_tag("brief", retain="1 ms")
    table.create_tag("long", retain=timedelta(days=1))
    table.create_tag("western", retain="1h")
    edit(table, "tag/tag-western", tagCreateTime=(datetime.now(UTC) - timedelta(hours=8)).timetuple()[:6])
    time.sleep(0.005)
    assert table.expire_snapshots().tags == []
    assert table.expire_snapshots(options={"tag.time-expire-enabled": True}, dry_run=True).tags == ["brief"]
    assert tags_of(overwrite(table, 2, 3)) == {"long": 1, "western": 1}


def test_the_command_says_what_went_and_why_no_more_did(create):
    table = overwrite(create(), 1, 2, 3)
    words = ["expire", table.location, "--keep", 2, "--older-than", "0s"]
    planned, done = (output(*words, *more, CPAIMON_WAREHOUSE="") for more in (["--dry-run"], []))
    assert planned == done.replace("Deleted", "Would delete")
    assert ": 1 snapshot, 4 files (" in done
    assert done.endswith("\nSnapshot 2 stays, because it is among the newest 2\n")
    assert '"snapshots":0' in output(*words, "--format", "jsonl", CPAIMON_WAREHOUSE="")
    assert "--keep" in failure(2, "expire", table.location, "--keep", 0, CPAIMON_WAREHOUSE="")
    assert "did you mean" in failure(2, *words, "-o", "snapshot.num-retaned.max=1", CPAIMON_WAREHOUSE="")
    assert "system table" in failure(2, "expire", f"{table.location}$files", CPAIMON_WAREHOUSE="")


@pytest.mark.parametrize("options", [{}, {"changelog.num-retained.max": 12}])
def test_writers_that_all_expire_lose_nothing(create, options):
    table = create(options | TWO | {"bucket": 1, "manifest.merge-min-count": 3}, ["id"])

    def write(first):
        own = cpaimon.open_table(table.location)
        for id in range(first, first + 25):
            # So short a history can expire under a slow commit, which then cannot tell its outcome.
            for _ in range(9):
                with contextlib.suppress(cpaimon.UnknownOutcomeError):
                    own.write([{"id": id}])
                    break

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, (0, 25, 50)))
    table.expire_snapshots()
    assert (rows_of(table), table.check().faults) == ([(id, None) for id in range(75)], [])
    streamed = table.stream(start="earliest", until="latest").to_reader().read_all()
    assert streamed.num_rows >= (3 if options else 1)
