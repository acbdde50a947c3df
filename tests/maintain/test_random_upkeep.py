"""Random histories: whatever is left reads as it did, and whatever nothing needs is gone."""

import os
import random
import warnings
from pathlib import Path

import cpaimon
import pytest
from support.history import as_planned, column_of, files_of, rows_of

SEED, EFFORT = int(os.environ.get("CPAIMON_TEST_SEED", "0")), int(os.environ.get("CPAIMON_TEST_EFFORT", "1"))
RETAINED = {"snapshot.num-retained.min": 2, "snapshot.num-retained.max": 5, "manifest.merge-min-count": 4}
LONG_LIVED = {"changelog.num-retained.max": 9, "bucket": 1}
INDEXED = {"file-index.bitmap.columns": "n", "file-index.in-manifest-threshold": "1 b"}
KINDS = {
    "append": ([], [], INDEXED),
    "partitioned": (["id", "n"], ["n"], {"snapshot.clean-empty-directories": True}),
    "vectors": (["id"], [], {"deletion-vectors.enabled": True, "bucket": 2, "index-file-in-data-file-dir": True}),
    "changelog": (["id"], [], {"changelog-producer": "lookup", "bucket": 1}),
    "long-lived changelog": (["id"], [], {"changelog-producer": "input"} | LONG_LIVED),
    "long-lived deltas": (["id"], [], {"num-sorted-run.compaction-trigger": 2} | LONG_LIVED),
}


class History:
    def __init__(self, table, chance):
        self.location, self.chance, self.rows, self.count = table.location, chance, {}, 0

    def open(self, branch="main"):
        return cpaimon.open_table(self.location if branch == "main" else f"{self.location}$branch_{branch}")

    def branches(self):
        return column_of(self.open(), "branches", "branch_name")

    def act(self):
        chance, branches = self.chance, self.branches()
        branch = chance.choice(["main", "main", *branches])
        table, others = self.open(branch), [name for name in branches if name != branch]
        snapshots, tags = column_of(table, "snapshots", "snapshot_id"), column_of(table, "tags", "tag_name")
        rows = [{"id": chance.randrange(6), "n": chance.randrange(3)} for _ in range(3)]
        self.count += 1
        name = f"n{self.count}"
        commits = [lambda: table.write(rows)] * 6 + [lambda: table.overwrite(rows), lambda: table.compact(full=True)]
        calls = [(table.expire_snapshots, chance.randrange(1, 4), "0s")]
        if snapshots:
            calls += [(table.create_tag, name, chance.choice(snapshots)), (table.rollback, chance.choice(snapshots))]
            calls += [(table.create_branch, name, chance.choice([None, *tags]))] * (len(branches) < 2)
        if tags:
            calls += [(table.delete_tag, chance.choice(tags))]
            calls += [(lambda tag, dry_run=False: table.rollback(tag=tag, dry_run=dry_run), chance.choice(tags))]
        if others:
            calls += [(table.delete_branch, chance.choice(others))]
            calls += [
                (lambda to, **named: table.fast_forward(to, discard_commits=True, **named), chance.choice(others))
            ]
        step = chance.choice(commits + calls)
        if callable(step):
            step()
            return
        done, gone = as_planned(table, *step)
        # Hints, schemas and the like go unreported, and a fast-forward uses some names again.
        assert {path for path in gone if "/manifest/" in path or "/bucket-" in path} <= set(done.locations)

    def verify(self):
        for branch in ["main", *self.branches()]:
            table = self.open(branch)
            snapshots = column_of(table, "snapshots", "snapshot_id")
            assert snapshots == list(range(snapshots[0], snapshots[-1] + 1)) if snapshots else branch == "main"
            states = [(table.snapshot(id), {"snapshot": id}) for id in snapshots]
            states += [(table.snapshot(tag=tag), {"tag": tag}) for tag in column_of(table, "tags", "tag_name")]
            for snapshot, choice in states:
                rows = rows_of(table, **choice)
                assert self.rows.setdefault((snapshot.id, snapshot.time_millis, snapshot.commit_user), rows) == rows
        assert self.open().remove_orphan_files("0s", dry_run=True).locations == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("number", range(EFFORT))
def test_nothing_is_lost_and_nothing_is_left(create, kind, number):
    keys, partitions, options = KINDS[kind]
    history = History(create(RETAINED | options, keys, partitions), random.Random(f"{SEED} {number} {kind}"))
    with warnings.catch_warnings(action="error"):
        for _ in range(50):
            history.act()
            history.verify()
        table = history.open()
        assert table.check().faults == []
        for branch in history.branches():
            table.delete_branch(branch)
        for tag in column_of(table, "tags", "tag_name"):
            table.delete_tag(tag)
        table.expire_snapshots(1, "0s")
    if "changelog.num-retained.max" not in options:
        stored = {Path(path).name for path in files_of(table) if "/data-" in path and path.endswith(".parquet")}
        assert stored == {Path(path).name for path in column_of(table, "files", "file_path")}
