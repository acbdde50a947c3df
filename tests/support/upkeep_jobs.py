"""Jobs that compact, change or prune a table that has a history, and what must hold however a fault ends them.

A table's state is a dict of all that can be read from it: "latest", "tag NAME", "branch NAME", "snapshot ID" and,
if it has a changelog, "replay". Each value is a sorted list of rows.
"""

import random
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import cpaimon
import pyarrow as pa
from support.write_jobs import CHANGELOG, COLUMNS, INDEXES, NAMES, SPILLING, listed, rows_in

KEYS = ["part", "id"]
FIXED = {"bucket": "1"}
VECTORS = {"deletion-vectors.enabled": "true"}
ANY_AGE = timedelta(0)


def make_rows(number):
    chance = random.Random(number)
    return [(chance.randrange(2), id, number, chance.randbytes(3).hex()) for id in chance.sample(range(30), 20)]


def as_table(rows):
    return pa.table(list(zip(*rows)), names=NAMES)


NEW_ROWS = make_rows(9)


@dataclass
class Upkeep:
    """`change` gives the parts of the state that the steps change, with None for one that they remove."""

    steps: list
    change: Callable = lambda state: {}
    keys: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    commits: bool = True  # Or else it only adds and deletes metadata, and deletes what that frees.
    rewrites: bool = False  # It deletes files of its own even when all goes well.


def write(options, winner=-1):
    """A commit that a rerun passes over. The first or the last of a key's rows wins."""

    def change(state):
        versions = [state["latest"], NEW_ROWS][::-winner]
        return {"latest": sorted({row[:2]: row for rows in versions for row in rows}.values())}

    steps = [["writer", 0, "job", 0], ["write", 0, "INPUT"], ["commit", 0, 1]]
    return Upkeep(steps, change, KEYS, options, rewrites=True)


def delete(filter, matches, *table):
    return Upkeep([["delete", filter]], lambda s: {"latest": [row for row in s["latest"] if not matches(row)]}, *table)


def update(*table):
    def change(state):
        return {"latest": sorted((*row[:2], -1, row[3]) if row[1] < 12 else row for row in state["latest"])}

    return Upkeep([["update", "id < 12", "n", "-1"]], change, *table)


def prune(step, change=lambda state: {}):
    return Upkeep([step], change, KEYS, FIXED | CHANGELOG | INDEXES, commits=False)


def back_to_old(state):
    return {"latest": state["tag old"], "tag new": None}


EAGER = {"num-sorted-run.compaction-trigger": "2", "num-sorted-run.stop-trigger": "2"}
SHORT_HISTORY = {"snapshot.num-retained.min": "1", "snapshot.num-retained.max": "1"}
UPKEEP = {
    "compact keys": Upkeep([["compact"]], keys=KEYS, options=FIXED | INDEXES),
    "compact rows": Upkeep([["compact"]], options=INDEXES | VECTORS),
    "sort": Upkeep([["sort", ["id"]]], options=SPILLING, rewrites=True),
    "merge manifests": Upkeep([["merge manifests"]]),
    "write and compact": write(FIXED | EAGER),
    "write and expire": write(FIXED | SHORT_HISTORY),
    "write with vectors": write(VECTORS),
    "write first rows": write(FIXED | {"merge-engine": "first-row"}, winner=1),
    "write, lookup changelog": write(FIXED | {"changelog-producer": "lookup"}),
    "write, full-compaction changelog": write(FIXED | {"changelog-producer": "full-compaction"}),
    "delete keys": delete("id < 12", lambda row: row[1] < 12, KEYS, FIXED),
    "delete rows": delete("id < 12", lambda row: row[1] < 12, [], INDEXES),
    "delete by vectors": delete("id < 12", lambda row: row[1] < 12, [], VECTORS),
    "delete a partition": delete("part = 1", lambda row: row[0] == 1, KEYS),
    "update keys": update(KEYS, FIXED | VECTORS),
    "update rows": update(),
    "update by vectors": update([], VECTORS),
    "expire": prune(["expire"]),
    "clean": prune(["clean"]),
    "tag": prune(["tag", "now"], lambda state: {"tag now": state["latest"]}),
    "rename tag": prune(["rename tag", "new", "next"], lambda state: {"tag new": None, "tag next": state["tag new"]}),
    "delete tag": prune(["delete tag", "new"], lambda state: {"tag new": None}),
    "branch": prune(["branch", "trial", "new"], lambda state: {"branch trial": state["tag new"]}),
    "delete branch": prune(["delete branch", "side"], lambda state: {"branch side": None}),
    "fast-forward": prune(["fast-forward", "side"], lambda state: {"latest": state["branch side"], "tag new": None}),
    "roll back": prune(["roll back", "old"], back_to_old),
}


def replay(table):
    rows = Counter()
    for batch in table.stream(start="earliest", until="latest"):
        for *row, kind in zip(*batch.select([*NAMES, "_row_kind"]).to_pydict().values()):
            rows[tuple(row)] += 1 if kind[0] == "+" else -1
            assert rows[tuple(row)] in (0, 1), (kind, row)
    return sorted(rows.elements())


class UpkeepTrial:
    """A job in a place, with the methods of write_jobs.Trial."""

    def __init__(self, job, place, driver, folder, threads=1):
        self.job, self.place, self.driver, self.threads = job, place, driver, threads
        self.input = str(Path(folder) / "input.arrow")
        with pa.ipc.new_file(self.input, as_table(NEW_ROWS).schema) as file:
            file.write(as_table(NEW_ROWS))
        self.make_history()
        self.saved, self.files_before = place.save(), self.files()
        self.before = self.state(listed(self.table(), "snapshots", "snapshot_id"))

        assert driver.run([*self.steps(), ["close"]]).message == ""
        assert self.files() != self.files_before
        ids = listed(self.table(), "snapshots", "snapshot_id")
        after = self.state(ids)
        self.kept = [id for id in ids if self.before.get(f"snapshot {id}") == after[f"snapshot {id}"]]
        self.after = self.state(self.kept)
        wanted = {name: rows for name, rows in self.before.items() if not name.startswith("snapshot")}
        wanted |= job.change(self.before)
        wanted |= {"replay": wanted["latest"]} if "replay" in wanted else {}
        assert self.state([]) == {name: rows for name, rows in wanted.items() if rows is not None}
        self.table().remove_orphan_files(older_than=ANY_AGE)
        self.files_after = self.files()
        self.descriptors = driver.descriptors()

    def catalog(self):
        return cpaimon.connect(self.place.warehouse, options=self.place.options, threads=1)

    def table(self, suffix=""):
        return self.catalog().table(self.place.table + suffix)

    def make_history(self):
        job = self.job
        self.place.clear()
        table = self.catalog().create_table(self.place.table, COLUMNS, job.keys, ["part"], job.options)
        table.write(as_table(make_rows(1)))
        table.create_tag("old")
        table.create_branch("side", tag="old")
        self.table("$branch_side").write(as_table(make_rows(2)))
        table.write(as_table(make_rows(3)))
        table.create_tag("new")
        table.compact(full=True)
        table.write(as_table(make_rows(4)))
        if not job.keys and "deletion-vectors.enabled" in job.options:
            table.delete("id = 5 OR id > 25")
        if job.steps[0][0] in ("delete tag", "roll back"):  # So that the tags alone keep their files.
            table.expire_snapshots(keep=2, older_than=ANY_AGE)
        if job.steps[0][0] == "clean":
            with table.writer() as abandoned:
                abandoned.write(as_table(NEW_ROWS))
                abandoned.prepare()

    def state(self, snapshots, may_be_half_made=False):
        table = self.table()
        state = {"latest": rows_in(table.scan())}
        state |= {f"snapshot {id}": rows_in(table.scan(snapshot=id)) for id in snapshots}
        state |= {f"tag {name}": rows_in(table.scan(tag=name)) for name in listed(table, "tags", "tag_name")}
        for name in listed(table, "branches", "branch_name"):
            # A branch is listed for as long as it has a folder, and can be read while that has a schema.
            with suppress(*[cpaimon.NotFoundError] * may_be_half_made):
                state[f"branch {name}"] = rows_in(table.scan(branch=name))
        if self.job.options.get("changelog-producer", "input") != "input":
            state["replay"] = replay(table)
        return state

    def files(self):
        """Hints are left out, as a table stands without them."""
        return {name for name in self.place.files() if not name.endswith(("/LATEST", "/EARLIEST"))}

    def steps(self):
        opening = [["open", self.place.warehouse, self.place.options, self.threads], ["table", self.place.table]]
        return opening + [[self.input if word == "INPUT" else word for word in step] for step in self.job.steps]

    def reset(self):
        self.place.restore(self.saved)

    def start(self, fault=("none", 0, 0)):
        self.reset()
        return self.driver.run(self.steps(), fault)

    def judge(self, outcome, may_leave_files, reuses_writers):
        """Checks what the job left, now that the fault is over, and then has it finished."""
        job, is_sure = self.job, outcome.status not in ("killed", "unknown_outcome")
        self.driver.run([["abort" if reuses_writers else "close"]])
        state = self.state(self.kept, may_leave_files or not is_sure)
        for name in {*self.before, *self.after, *state}:
            allowed = [self.after.get(name), self.before.get(name)]
            if outcome.status == "ok":
                allowed = allowed[:1]
            elif job.commits and is_sure and name in self.after:
                allowed = allowed[1:]
            elif name == "latest" and job.steps[0][0] in ("roll back", "fast-forward"):
                allowed += [rows for other, rows in self.before.items() if other.startswith("snapshot")]
            assert state.get(name) in allowed, name
        if job.commits and is_sure and not may_leave_files and outcome.status != "ok":
            assert self.files() == self.files_before

        again = self.driver.run(self.steps())
        self.driver.run([["close"]])
        is_done = state == self.after and not job.commits
        assert again.status in ({"ok", "already_exists", "not_found"} if is_done else {"ok"}), again.message
        assert self.state(self.kept) == self.after
        if "snapshot.num-retained.max" in job.options:  # A commit that is passed over expires nothing.
            self.table().expire_snapshots()
        left = self.files()
        self.table().remove_orphan_files(older_than=ANY_AGE)
        assert may_leave_files or not is_sure or self.files() == left, left - self.files()
        assert job.commits or self.files() == self.files_after, self.files() ^ self.files_after
        assert self.state(self.kept) == self.after
        assert self.table().check(deep=True).ok
        assert self.driver.descriptors() <= self.descriptors
