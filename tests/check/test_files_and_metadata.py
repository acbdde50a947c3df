"""What `check` finds without reading rows."""

import json
import os
import shutil
import uuid

import cpaimon
import pytest
from support.damage import (
    added_by,
    edit_entry,
    edit_records,
    faults,
    fingerprint,
    flip,
    listed,
    records,
    rows,
    said,
    snapshot,
)
from support.tables import copy, edit_json, store_options


@pytest.fixture
def three(make):
    return make(rows(1, 2), rows(3), rows(4, 5, 6))


def add_tag(root, name, id):
    (root / "tag").mkdir(exist_ok=True)
    shutil.copy(root / f"snapshot/snapshot-{id}", root / f"tag/tag-{name}")


def add_branch(root, name, id):
    shutil.copytree(root / "schema", root / f"branch/branch-{name}/schema")
    (root / f"branch/branch-{name}/snapshot").mkdir()
    shutil.copy(root / f"snapshot/snapshot-{id}", root / f"branch/branch-{name}/snapshot")


def test_a_sound_table_has_no_findings_and_is_left_as_it_was(three):
    add_tag(three, "q3", 2)
    before = fingerprint(three)
    report = cpaimon.open_table(three).check(deep=True)
    assert (report.findings, report.branches, report.snapshots, report.tags, report.rows_read) == ([], 1, 3, 1, 6)
    assert report.files == sum(path.is_file() and not path.name.isupper() for path in three.rglob("*"))
    assert fingerprint(three) == before


def test_a_table_that_was_never_written_is_sound(make):
    assert said(make(), deep=True) == []


def test_every_lost_or_wrongly_sized_file_is_named_with_what_it_hurts(three):
    add_tag(three, "q3", 2)
    add_branch(three, "dev", 1)
    (first,), (second,), (third,) = (added_by(three, id) for id in (1, 2, 3))
    first.unlink()
    second.write_bytes(second.read_bytes()[:-1])
    third.write_bytes(third.read_bytes() + b"!")
    expected = [
        ("lost", first, "snapshot 1-3, snapshot 1-1@dev, tag q3"),
        ("short", second, "snapshot 2-3, tag q3"),
        ("long", third, "snapshot 3-3"),
    ]
    assert faults(three) == faults(three, deep=True) == expected
    assert faults(three, branch="dev") == [("lost", first, "snapshot 1-1@dev")]
    assert faults(three, branch="main")[0] == ("lost", first, "snapshot 1-3, tag q3")


def test_a_file_that_was_overwritten_hurts_only_the_snapshots_before(make):
    root = make(rows(1), rows(2))
    cpaimon.open_table(root).overwrite(rows(3))
    add_tag(root, "old", 2)
    (lost,) = added_by(root, 2)
    lost.unlink()
    assert faults(root) == [("lost", lost, "snapshot 2-2, tag old")]


@pytest.mark.parametrize("kind", ["lost", "short", "damaged"])
@pytest.mark.parametrize("target", ["manifest", "baseManifestList", "deltaManifestList"])
def test_broken_manifests_hide_no_other_fault(three, target, kind):
    path = listed(three, 2)[0] if target == "manifest" else three / "manifest" / snapshot(three, 2)[target]
    (data,) = added_by(three, 1)
    data.unlink()
    {"lost": path.unlink, "short": lambda: path.write_bytes(b"Obj"), "damaged": lambda: flip(path, -1)}[kind]()
    found = {fault[1]: fault for fault in faults(three)}
    assert found.pop(path) == (kind, path, "snapshot 2-3" if target == "manifest" else "snapshot 2-2")
    assert [fault[:2] for fault in found.values()] == [("lost", data)]


def test_files_that_a_lost_manifest_deletes_are_not_missed(make):
    root = make(rows(1))
    cpaimon.open_table(root).overwrite(rows(2))
    added_by(root, 1)[0].unlink()
    (root / "snapshot/snapshot-1").unlink()
    (root / "snapshot/EARLIEST").write_text("2")
    assert faults(root) == []
    deleting = next(path for path in listed(root, 2) if any(entry["_KIND"] == 1 for entry in records(path)))
    deleting.unlink()
    assert faults(root) == [("lost", deleting, "snapshot 2-2")]


@pytest.mark.parametrize("id", [2, 3])
def test_a_lost_snapshot(three, id):
    (three / f"snapshot/snapshot-{id}").unlink()
    assert faults(three) == [("lost", three / f"snapshot/snapshot-{id}", f"snapshot {id}-{id}")]


def test_damaged_snapshots_tags_consumers_and_branches_are_all_named(three):
    add_tag(three, "q3", 1)
    add_branch(three, "dev", 1)
    (three / "consumer").mkdir()
    for name in ("snapshot/snapshot-2", "tag/tag-q3", "consumer/consumer-etl", "branch/branch-dev/schema/schema-0"):
        (three / name).write_text('{"version": 3, ')
    assert faults(three) == [
        ("damaged", three / "branch/branch-dev/schema", ""),
        ("damaged", three / "consumer/consumer-etl", ""),
        ("damaged", three / "snapshot/snapshot-2", "snapshot 2-2"),
        ("damaged", three / "tag/tag-q3", "tag q3"),
    ]


@pytest.mark.parametrize("kind", ["lost", "damaged"])
def test_an_old_schema_hurts_every_snapshot_with_files_of_it(make, kind):
    root = make(rows(1))
    cpaimon.open_table(root).add_column("n", "INT").write(rows(2))
    cpaimon.open_table(root).overwrite(rows(3))
    path = root / "schema/schema-0"
    path.unlink() if kind == "lost" else path.write_text("[]")
    assert faults(root, deep=True) == [(kind, path, "snapshot 1-2")]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("snapshot/LATEST", "1", "hint: the hint says 1, but the latest snapshot is 3"),
        ("snapshot/EARLIEST", "2", "hint: the hint says 2, but the earliest snapshot is 1"),
        ("snapshot/LATEST", "?", "hint: the hint holds no snapshot's id"),
        ("consumer/consumer-etl", '{"nextSnapshot": 9}', "consumer: the consumer reads snapshot 9 next, so it would"),
    ],
)
def test_stale_positions_are_no_faults(three, name, text, words):
    (three / "consumer").mkdir()
    (three / "consumer/consumer-done").write_text('{"nextSnapshot": 4}')
    (three / name).write_text(text)
    (only,) = said(three)
    assert only.startswith(words)
    assert faults(three) == []


def test_a_consumer_that_expiry_has_passed(tmp_path):
    root = copy("history.expired", tmp_path)
    (root / "consumer").mkdir(exist_ok=True)
    (root / "consumer/consumer-etl").write_text('{"nextSnapshot": 1}')
    assert "consumer: the consumer reads snapshot 1 next, which has expired" in said(root)


@pytest.mark.parametrize("member", ["totalRecordCount", "deltaRecordCount"])
def test_a_record_count_that_disagrees(three, member):
    right = snapshot(three, 3)[member]
    edit_json(three / "snapshot/snapshot-3", lambda content: content.update({member: 77}))
    assert said(three) == [f"inconsistent: its {member} is 77, but its manifests give {right}"]


def test_a_commit_that_dropped_a_manifest_is_named_once(make):
    root = make(rows(1, 2), rows(3))
    edit_records(root, root / "manifest" / snapshot(root, 2)["baseManifestList"], list.clear)
    cpaimon.open_table(root).write(rows(4))
    assert faults(root) == [("inconsistent", root / "snapshot/snapshot-2", "snapshot 2-2")]


def test_a_file_that_is_added_twice(three):
    (twice,) = added_by(three, 2)
    edit_records(three, three / "manifest" / snapshot(three, 3)["baseManifestList"], lambda list: list.append(list[-1]))
    assert ("inconsistent", twice) in [fault[:2] for fault in faults(three)]


def test_a_delete_of_a_file_that_was_never_added(make):
    root = make(rows(1))
    cpaimon.open_table(root).overwrite(rows(2))

    def rename_deleted(entries):
        next(entry for entry in entries if entry["_KIND"] == 1)["_FILE"]["_FILE_NAME"] = "other.parquet"

    edit_records(root, listed(root, 2)[0], rename_deleted)
    assert said(root) == ["inconsistent: the manifest deletes a data file that no manifest adds"]


@pytest.mark.parametrize(
    ("field", "what"), [("_MIN_BUCKET", "buckets"), ("_MIN_LEVEL", "levels"), (None, "partitions")]
)
def test_a_list_whose_bounds_would_hide_a_manifest(make, field, what):
    root = make(rows(1, day=1), rows(2, day=2), columns="id INT, v STRING, day INT", partitions=["day"])
    first = records(root / "manifest" / snapshot(root, 1)["deltaManifestList"])[0]
    wrong = {field: 3} if field else {"_PARTITION_STATS": first["_PARTITION_STATS"]}
    edit_records(root, root / "manifest" / snapshot(root, 2)["deltaManifestList"], lambda list: list[0].update(wrong))
    assert said(root) == [f"inconsistent: a manifest list is wrong about the manifest's {what}"]


@pytest.mark.parametrize(("later", "overlaps"), [((4, 9), False), ((3, 9), True), ((2,), True)])
def test_files_that_overlap_within_a_level(make, later, overlaps):
    root = make(rows(1, 3), rows(*later), keys=["id"], bucket=1)
    for id in (1, 2):
        edit_entry(root, id, _LEVEL=2)
    for path in root.glob("manifest/manifest-list-*"):
        edit_records(root, path, lambda manifests: [each.update(_MAX_LEVEL=2) for each in manifests])
    assert faults(root) == [("overlap", added_by(root, 2)[0], "snapshot 2-2")] * overlaps


def test_a_lost_changelog_file_hurts_its_own_snapshot(make):
    root = make(rows(1), rows(2), keys=["id"], bucket=1, changelog_producer="input")
    add_tag(root, "q3", 2)
    (lost,) = added_by(root, 2, "changelog")
    lost.unlink()
    assert faults(root) == [("lost", lost, "snapshot 2-2")]


def test_a_long_lived_changelog(tmp_path):
    root = copy("streaming.long_lived_changelog", tmp_path)
    lost = root / "manifest" / json.loads((root / "changelog/changelog-1").read_text())["changelogManifestList"]
    lost.unlink()
    assert faults(root) == [("lost", lost, "changelog 1-1")]


def test_a_file_index_that_is_cut_emptied_or_lost(tmp_path):
    root = copy("indexes.bitmap_separate", tmp_path)
    path = min(root.rglob("*.index"))
    path.write_bytes(path.read_bytes()[:-1])
    assert [fault[:2] for fault in faults(root, deep=True)] == [("damaged", path)]
    path.write_bytes(b"")
    assert [fault[:2] for fault in faults(root)] == [("short", path)]
    path.unlink()
    assert [fault[:2] for fault in faults(root)] == [("lost", path)]


def latest_id(root):
    return int((root / "snapshot/LATEST").read_text())


@pytest.mark.parametrize("name", ["key32", "append64", "index_beside_data"])
@pytest.mark.parametrize("kind", ["lost", "damaged"])
def test_deletion_vectors(tmp_path, name, kind):
    root = copy(f"deletion_vectors.{name}", tmp_path)
    manifest = root / "manifest" / snapshot(root, latest_id(root))["indexManifest"]
    path = next(root.rglob(records(manifest)[0]["_FILE_NAME"]))
    path.unlink() if kind == "lost" else flip(path, -1)
    ((found, where, hurt),) = faults(root)
    assert (found, where) == (kind, path)
    assert hurt.endswith(f"-{latest_id(root)}")


def test_index_manifests(tmp_path):
    root = copy("deletion_vectors.append32", tmp_path)
    manifest = root / "manifest" / snapshot(root, latest_id(root))["indexManifest"]
    edit_records(root, manifest, lambda entries: entries.append(entries[0]))
    assert "inconsistent: an index manifest gives the data file two deletion vectors" in said(root)
    manifest.unlink()
    assert [fault[:2] for fault in faults(root)] == [("lost", manifest)]


def test_external_files_are_found_unless_they_are_forbidden(make, tmp_path):
    outside = {"data-file.external-paths": f"file://{tmp_path}/far", "data-file.external-paths.strategy": "round-robin"}
    root = make(rows(1), **outside)
    assert said(root, deep=True) == []
    lost = next((tmp_path / "far").rglob("*.parquet"))
    lost.unlink()
    assert faults(root) == [("lost", lost, "snapshot 1-1")]
    (only,) = said(root, deep=True, options={"scan.external-paths.enabled": False})
    assert only.startswith("unchecked: the data file was not checked: ")


def test_advice_on_small_files(make):
    root = make(*(rows(id, day=7) for id in range(4)), columns="id INT, v STRING, day INT", partitions=["day"])
    assert said(root) == []
    cpaimon.open_table(root).write(rows(4, day=7))
    assert said(root) == ["small-files: bucket 0 of day=7 has 5 small files; a full compaction would join them"]
    store_options(root, {"target-file-size": "100 b"})
    assert said(root) == []


def test_advice_on_deep_runs_until_a_compaction(make):
    root = make(*(rows(id) for id in range(6)), keys=["id"], bucket=1)
    (only,) = said(root)
    assert only.startswith("deep-runs: bucket 0 has 6 sorted runs")
    cpaimon.open_table(root).compact(full=True)
    assert said(root, deep=True) == []


def test_advice_on_records_that_readers_cannot_see(make, tmp_path):
    root = make(rows(1, 2), keys=["id"], bucket=1, **{"deletion-vectors.enabled": "true"})
    assert said(root) == ["invisible: readers do not see 2 records in 1 level-0 file until a compaction"]
    (only,) = said(copy("streaming.postponed", tmp_path / "other"))
    assert only.startswith("invisible: ")
    assert "postponed file" in only


def test_what_cannot_be_checked_is_refused(three):
    with pytest.raises(cpaimon.InvalidArgumentError, match="system table"):
        cpaimon.open_table(f"{three}$files").check()
    with pytest.raises(cpaimon.NotFoundError, match="no branch 'dev'"):
        cpaimon.open_table(three).check(branch="dev")
    store_options(three, {"query-auth.enabled": "true"})
    with pytest.raises(cpaimon.UnsupportedError, match="query-auth"):
        cpaimon.open_table(three).check()


def test_orphans_are_named_and_are_no_faults(three):
    (model,) = added_by(three, 1)
    old, new = (model.with_name(model.name.replace("-0.", f"-{number}.")) for number in (77, 78))
    for path in (old, new):
        path.write_bytes(b"12345")
    os.utime(old, (1e9, 1e9))
    report = cpaimon.open_table(three).check()
    assert report.ok
    assert [(each.kind, each.path, each.bytes) for each in report.findings] == [
        ("orphan", str(old), 5),
        ("recent-orphan", str(new), 5),
    ]
    listed(three, 2)[0].unlink()
    assert said(three) == [
        "lost: the manifest is missing",
        "unchecked: orphans cannot be told: some metadata cannot be read",
    ]


def test_what_an_interrupted_expiry_or_branching_leaves_is_no_fault(three):
    (three / "snapshot/snapshot-2").unlink()
    (three / f"snapshot/.freeing-{uuid.uuid4()}").write_text("cpaimon-freeing 1\n")
    add_branch(three, "dev", 1)
    shutil.rmtree(three / "branch/branch-dev/schema")
    assert faults(three) == []
    assert sum(words.startswith("unfinished: ") for words in said(three)) == 2
