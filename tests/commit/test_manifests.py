"""Manifests as Java writes them, and merging those of every writer."""

import json
import random
import shutil

import cpaimon
import fastavro
import pytest
from support.committing import (
    added,
    deleted,
    entries,
    index_file,
    indexes,
    live,
    manifests,
    orphans,
    records,
    snapshots,
)
from support.made_table import ENTRY, File, optional
from support.paths import WAREHOUSE
from support.tables import call

EVERYTHING_AT_ONCE = {"manifest.full-compaction-threshold-size": "1 b", "manifest.format": "avro"}


def is_avro(root, name):
    return (root / "manifest" / name).read_bytes().startswith(b"Obj")


def schema_of(root, name):
    with (root / "manifest" / name).open("rb") as file:
        return json.loads(fastavro.reader(file).metadata["avro.schema"])


def sample_of_suite(count):
    """All tables of other writers and releases, and some of the rest."""
    roots = sorted(path.parents[1] for path in WAREHOUSE.glob("*.db/*/snapshot/LATEST"))
    others = [root for root in roots if root.parent.name in ("versions.db", "nan.db") or "index" in root.name]
    chosen = others + random.Random(1).sample(sorted(set(roots) - set(others)), count)
    return [pytest.param(root, id=f"{root.parent.stem}.{root.name}") for root in chosen]


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None and key != "_VERSION"}
    return value


def test_the_schemas_are_javas(committer, make):
    root = WAREHOUSE / "deletion_vectors.db/merge_on_read"
    table = make()
    one = committer(table)
    one.commit(files=added(table, File()), indexes=[index_file(table, "HASH", b"")])
    theirs, ours = snapshots(root)[-1], snapshots(table.root)[-1]
    assert "2.1.0" in theirs["writerVersion"]
    for key in ("baseManifestList", "indexManifest"):
        assert schema_of(table.root, ours[key]) == schema_of(root, theirs[key])
    first = [manifests(where, snapshot)[0]["_FILE_NAME"] for where, snapshot in ((table.root, ours), (root, theirs))]
    assert schema_of(table.root, first[0]) == schema_of(root, first[1])


@pytest.mark.parametrize("source", sample_of_suite(15))
def test_a_full_merge_keeps_every_field_and_row(committer, tmp_path, source):
    root = shutil.copytree(source, tmp_path / "t")
    before, read = snapshots(root)[-1], call("read", root)
    committer(root, options=EVERYTHING_AT_ONCE).commit(identifier=1)
    after = snapshots(root)[-1]
    again = call("read", root)
    assert (again.returncode, sorted(again.stdout.splitlines())) == (read.returncode, sorted(read.stdout.splitlines()))
    assert all(is_avro(root, manifest["_FILE_NAME"]) for manifest in manifests(root, after))
    if is_avro(root, before["baseManifestList"]):
        assert without_nulls(live(root, after)) == without_nulls(live(root, before))
        assert indexes(root, after) == indexes(root, before)


def java_snapshots():
    for path in sorted(WAREHOUSE.glob("*.db/*/snapshot/snapshot-1")):
        snapshot = json.loads(path.read_text())
        if "java-2.1.0" in snapshot.get("writerVersion", "") and snapshot["deltaRecordCount"] > 0:
            yield path.parents[1], snapshot


def test_a_manifest_is_described_as_java_describes_it(committer, tmp_path):
    """Merging Java's first manifest of a table with an empty one writes it anew."""
    checked = 0
    for number, (source, snapshot) in enumerate(java_snapshots()):
        schema = json.loads((source / "schema/schema-0").read_text())
        theirs = manifests(source, snapshot)
        if len(theirs) != 1 or number % (3 if schema["partitionKeys"] else 30):
            continue
        root = tmp_path / str(number)
        shutil.copytree(source / "manifest", root / "manifest")
        for name in ("schema/schema-0", "snapshot/snapshot-1"):
            (root / name).parent.mkdir()
            shutil.copy(source / name, root / name)
        empty = root / "manifest/empty"
        with empty.open("wb") as file:
            fastavro.writer(file, ENTRY, [])
        blank = {"_FILE_NAME": "empty", "_FILE_SIZE": empty.stat().st_size, "_NUM_ADDED_FILES": 0}
        list_type = schema_of(root, snapshot["deltaManifestList"])
        with (root / "manifest/list").open("wb") as file:
            fastavro.writer(file, list_type, [theirs[0] | blank])
        (root / "snapshot/snapshot-1").write_text(
            json.dumps(snapshot | {"schemaId": 0, "baseManifestList": "list", "baseManifestListSize": None})
        )
        committer(root, options={"manifest.merge-min-count": "2"}).commit(identifier=1)
        [ours] = manifests(root, snapshots(root)[-1])
        file_itself = dict.fromkeys(["_FILE_NAME", "_FILE_SIZE", "_EXTRA_FILES"])
        assert ours["_FILE_NAME"] != theirs[0]["_FILE_NAME"]
        assert ours | file_itself == theirs[0] | file_itself, source
        assert records(root, ours["_FILE_NAME"]) == records(root, theirs[0]["_FILE_NAME"])
        checked += 1
    assert checked > 30


@pytest.mark.parametrize("seed", range(4))
def test_merging_keeps_the_live_files_and_a_short_list(make, committer, seed):
    chance = random.Random(seed)
    sizes = {
        "manifest.target-file-size": "6 kb",
        "manifest.full-compaction-threshold-size": chance.choice(["20 kb", "1 mb"]),
    }
    table = make(
        {"manifest.merge-min-count": "3", "manifest.compression": ["zstd", "deflate", "none", "xz"][seed], **sizes},
        keyed=False,
    )
    writers, files = [committer(table), committer(table)], set()
    for _ in range(16):
        gone = chance.sample(sorted(files, key=str), min(len(files), chance.choice([0, 0, 3, 40])))
        new = [File(day=chance.randrange(3)) for _ in range(chance.choice([1, 1, 60]))]
        chance.choice(writers).commit(files=added(table, *new) + deleted(table, *gone))
        files = files - set(gone) | set(new)
        last = snapshots(table.root)[-1]
        assert set(live(table.root, last)) == {file.name for file in files}
        assert sum(manifest["_FILE_SIZE"] < 6144 for manifest in manifests(table.root, last)[-4:]) <= 4
    assert len(manifests(table.root, last)) < 20
    assert orphans(table.root) == set()


def test_a_full_merge_leaves_no_delete_and_spares_untouched_manifests(make, committer):
    table = make({"manifest.target-file-size": "5 kb"}, keyed=False)
    touched, untouched = [[File() for _ in range(60)] for _ in range(2)]
    for files in (touched, untouched):
        table.commit(files)
    table.commit([File()], touched[:1])
    table.commit([File()])
    committer(table, options=EVERYTHING_AT_ONCE).commit(identifier=1)
    last = snapshots(table.root)[-1]
    assert len(entries(table.root, last)) == len(live(table.root)) == 121
    assert manifests(table.root, last)[0]["_FILE_NAME"] == table.latest.manifests[1]["_FILE_NAME"]


def test_a_manifest_with_fields_of_a_newer_release_is_left_as_it_is(make, committer):
    table = make({"manifest.merge-min-count": "2"}, keyed=False)
    for number in range(5):
        table.entry_type = ENTRY | {"fields": [*ENTRY["fields"], optional("_NEW", "int")]} if number == 2 else ENTRY
        table.commit([File()])
    committer(table, options=EVERYTHING_AT_ONCE).commit(identifier=1)
    found = manifests(table.root, snapshots(table.root)[-1])
    assert [manifest["_NUM_ADDED_FILES"] for manifest in found] == [2, 1, 2]
    assert found[1]["_FILE_NAME"] == table.latest.manifests[2]["_FILE_NAME"]
    assert orphans(table.root) == set()


def test_merging_on_request_also_leaves_such_a_manifest_and_then_rests(make):
    table = make({}, keyed=False)
    for number in range(5):
        table.entry_type = ENTRY | {"fields": [*ENTRY["fields"], optional("_NEW", "int")]} if number == 2 else ENTRY
        table.commit([File()])
    opened = cpaimon.open_table(table.root)
    assert opened.compact(manifests=True).manifests_after == 3
    found = manifests(table.root, snapshots(table.root)[-1])
    assert [manifest["_NUM_ADDED_FILES"] for manifest in found] == [2, 1, 2]
    assert found[1]["_FILE_NAME"] == table.latest.manifests[2]["_FILE_NAME"]
    assert opened.compact(manifests=True).snapshot_id is None
    assert orphans(table.root) == set()


def test_a_commit_reads_and_writes_only_what_is_new(make, committer):
    table = make({"manifest.merge-min-count": "4"})
    table.commit([File() for _ in range(1200)])
    one, other = committer(table), committer(table)
    one.bucket()
    for number in range(1, 13):
        other.commit(files=added(table, File(sequence=20 * number)))
        assert one.commit(files=added(table, File(sequence=20 * number + 10))).manifests_read <= 6
        assert (
            manifests(table.root, snapshots(table.root)[-1])[0]["_FILE_NAME"] == table.latest.manifests[0]["_FILE_NAME"]
        )
