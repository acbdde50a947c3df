import uuid
from pathlib import Path

import cpaimon
import pytest
from support.command import output
from support.history import as_planned, backdate, edit, files_of, overwrite, rows_of


def plant(table, *paths, hours=25):
    files = [Path(table.location, path.replace("*", str(uuid.uuid4()))) for path in paths]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("left over")
        backdate(file, hours)
    return {str(file) for file in files}


def test_only_old_files_with_paimons_names_go(create, tmp_path):
    table = create(partitions=["n"])
    table.write([{"id": 1, "n": 1}])
    table.create_branch("dev")
    table.write([{"id": 2, "n": 1}], options={"branch": "dev"})
    (live, _) = (Path(path) for path in files_of(table) if "/bucket-" in path)
    plant(table, f"n=1/bucket-0/.{live.name}.crc", "snapshot/.snapshot-1.crc")
    for path in files_of(table):
        backdate(path, 100)
    orphans = plant(
        table,
        *("n=1/bucket-0/data-*-0.parquet", "n=9/bucket-3/changelog-*-1.orc", "n=1/bucket-0/.data-*-0.parquet.crc"),
        *("manifest/manifest-*-0", "manifest/manifest-list-*-1", "index/index-*-0", "statistics/stat-*-0"),
        *("snapshot/.snapshot-2.*.tmp", "branch/branch-dev/tag/.tag-x.*.tmp", "snapshot/.freeing-*"),
        "tag/.probe.*.tmp",
    )
    plant(table, "n=1/bucket-0/data-*-0.parquet", hours=23)
    plant(table, "notes.txt", "n=1/bucket-0/mine.parquet", "n=1/bucket-0/data-*-0.parquet.bak", "manifest/README")
    plant(table, "backup/bucket-0/data-*-0.parquet", "n=1/bucket-0/data-*-0.managed.blob", "snapshot/notes")
    plant(table, "n=5/schema/schema-0", "n=5/bucket-0/data-*-0.parquet")
    elsewhere = tmp_path / f"data-{uuid.uuid4()}-0.parquet"
    elsewhere.touch()
    backdate(elsewhere, 100)
    for link, target in [(live.parent.with_name("bucket-7"), tmp_path), (live.with_name(elsewhere.name), elsewhere)]:
        link.symlink_to(target)
        backdate(link, 100)

    shown = output("clean", table.location, "--dry-run", CPAIMON_WAREHOUSE="").splitlines()
    assert (set(shown[:-1]), shown[-1].endswith(": 11 orphan files (99 B)")) == (orphans, True)
    done, gone = as_planned(table, table.remove_orphan_files)
    assert set(done.locations) == gone == orphans
    assert (rows_of(table, branch="dev"), elsewhere.exists()) == ([(1, 1), (2, 1)], True)


@pytest.mark.parametrize("lost", ["snapshot/snapshot-2", "branch/branch-dev/snapshot/snapshot-2", "list"])
def test_a_table_that_has_lost_metadata_keeps_all_its_files(create, lost):
    table = overwrite(create(), 1)
    table.create_branch("dev")
    overwrite(table, 2).write([{"id": 3}], options={"branch": "dev"})
    Path(table.location, "manifest/" + table.snapshot(2).json["deltaManifestList"] if lost == "list" else lost).unlink()
    before = files_of(table)
    with pytest.raises(cpaimon.CorruptError, match="nothing was deleted"):
        table.remove_orphan_files("0s")
    assert files_of(table) == before


def test_a_snapshot_of_a_later_version_stops_the_search(create):
    table = overwrite(create(), 1)
    edit(table, "snapshot/snapshot-1", version=4)
    with pytest.raises(cpaimon.UnsupportedError, match="version 4"):
        table.remove_orphan_files("0s")
