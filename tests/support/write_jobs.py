"""Jobs that create a table and commit to it, and what must hold however a fault ends them.

tests/write/job_driver.c runs the steps. CPAIMON_TEST_EFFORT multiplies the faults that a sweep samples, and at 1000
it takes every one. CPAIMON_TEST_SEED chooses another sample.
"""

import contextlib
import json
import os
import random
import shutil
import subprocess
import traceback
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import cpaimon
import pyarrow as pa
from support.paths import DRIVERS
from support.storage import sealed_environment

EFFORT = int(os.environ.get("CPAIMON_TEST_EFFORT", "1"))
SEED = int(os.environ.get("CPAIMON_TEST_SEED", "1"))
FOR_GOOD = 2**62
COLUMNS = "part INT, id BIGINT, n BIGINT, text STRING"
NAMES = ["part", "id", "n", "text"]
SPILLING = {"write-buffer-size": "1 kb"}
CHANGELOG = {"changelog-producer": "input"}
INDEXES = {
    "file-index.bloom-filter.columns": "n",
    "file-index.bloom-filter.n.items": "100",
    "file-index.bitmap.columns": "text",
    "file-index.in-manifest-threshold": "1 b",
}


def sample(total, count, name):
    """Some of the numbers from 1 to `total`."""
    return sorted(random.Random(f"{SEED} {name}").sample(range(1, total + 1), min(total, count * EFFORT)))


@dataclass
class Job:
    """`plan` has a word for each step: a writer's letter and then `w` to write, `c` to commit, or the letter of the
    writer to hand its files to. The writer `o` overwrites."""

    plan: str
    keys: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    text_size: int = 3
    rewrites: bool = False  # It deletes files of its own even when all goes well.


JOBS = {
    "append": Job("aw ac aw aw ac", options=INDEXES | SPILLING | {"manifest.merge-min-count": "1"}),
    "fixed": Job("aw ac aw aw ac", ["part", "id"], {"bucket": "1"} | CHANGELOG | SPILLING),
    "dynamic": Job("aw ac aw ac", ["part", "id"], {"dynamic-bucket.target-row-num": "12"} | INDEXES),
    "cross-partition": Job("aw ac aw ac", ["id"]),
    "overwrite": Job("aw ac ow oc", ["part", "id"]),
    "fixed, overtaken": Job("aw bw bc ac", ["part", "id"], {"bucket": "1"} | CHANGELOG | SPILLING, rewrites=True),
    "dynamic, overtaken": Job("aw bw bc ac", ["part", "id"], {"dynamic-bucket.target-row-num": "8"}, rewrites=True),
    "prepared": Job("bw ba bw ba ac", ["part", "id"], rewrites=True),
}


@dataclass
class Outcome:
    steps: int  # Those that succeeded.
    status: str = "killed"
    message: str = ""
    count: int = 0  # Of the allocations or calls that could have been spoiled.
    call: str = ""


class Driver:
    def __init__(self):
        self.process = None

    def send(self, steps, fault=("none", 0, 0)):
        if self.process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen([DRIVERS / "write_job_driver"], env=sealed_environment(), **pipes)
        self.process.stdin.write(json.dumps([*fault, *steps]).encode())
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        rest = line.lstrip(b".")
        if not rest:
            self.stop(-9)
        return Outcome(len(line) - len(rest), **json.loads(rest or "{}"))

    def run(self, steps, fault=("none", 0, 0)):
        self.send(steps, fault)
        return self.receive()

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def stop(self, code=0):
        """A sanitizer that has found a leak changes the exit code."""
        process, self.process = self.process, None
        if process is not None:
            process.communicate()
            assert process.returncode == code


class LocalPlace:
    """A warehouse for one job after another."""

    def __init__(self, folder):
        self.warehouse, self.options, self.table = str(folder), {}, "db.t"

    def clear(self):
        shutil.rmtree(self.warehouse, ignore_errors=True)
        os.mkdir(self.warehouse)

    def files(self):
        return [f"{folder}/{name}" for folder, _, names in os.walk(self.warehouse) for name in names]

    def save(self):
        return {name: Path(name).read_bytes() for name in self.files()}

    def restore(self, files):
        self.clear()
        for name, data in files.items():
            os.makedirs(os.path.dirname(name), exist_ok=True)
            Path(name).write_bytes(data)


class Trial:
    """A job in a place. `states` has the table's rows and its changelog after each number of commits."""

    def __init__(self, job, place, driver, folder, threads=1):
        self.job, self.place, self.driver, self.threads = job, place, driver, threads
        self.states = [([], [])]
        self.plan = []  # Each step, with the number of the commit that it is for.
        self.lay_out(folder)
        self.file_counts = [self.count_files_after(commits) for commits in range(len(self.states))]
        self.descriptors = driver.descriptors()

    def make_rows(self, number, path, overwrites):
        chance = random.Random(number)
        rows = [
            (1 if overwrites else chance.randrange(2), id, number, chance.randbytes(self.job.text_size).hex())
            for id in chance.sample(range(40), 24)
        ]
        table = pa.table(list(zip(*rows)), names=NAMES)
        with pa.ipc.new_file(path, table.schema) as file:
            file.write(table)
        return rows

    def add_state(self, written, overwrites):
        rows = [row for row in self.states[-1][0] if not (overwrites and row[0] == 1)] + written
        if self.job.keys:
            rows = {tuple(row[NAMES.index(key)] for key in self.job.keys): row for row in rows}.values()
        self.states.append((sorted(rows), sorted(self.states[-1][1] + written)))

    def lay_out(self, folder):
        slots, pending = "abo", {letter: ([], []) for letter in "abo"}
        for number, (letter, action) in enumerate(self.job.plan.split()):
            slot, (rows, steps) = slots.index(letter), pending[letter]
            if action == "w":
                path = str(Path(folder) / f"input-{number}.arrow")
                rows += self.make_rows(number, path, letter == "o")
                step = ["write", slot, path]
            else:
                step = ["commit", slot, number] if action == "c" else ["hand over", slot, slots.index(action)]
            self.plan.append([None, step])
            steps.append(self.plan[-1])
            if action == "c":
                self.add_state(rows, letter == "o")
                for entry in steps:
                    entry[0] = len(self.states) - 1
            elif action != "w":
                pending[action] = (pending[action][0] + rows, pending[action][1] + steps)
            if action != "w":
                pending[letter] = ([], [])
        used = {word[0] for word in self.job.plan.split()}
        self.writers = [["writer", slots.index(letter), letter, int(letter == "o")] for letter in sorted(used)]

    def steps(self, commits=range(1, 1000)):
        opening = ["open", self.place.warehouse, self.place.options, self.threads]
        creation = ["create", self.place.table, COLUMNS, self.job.keys, ["part"], self.job.options]
        return [opening, creation, *self.writers, *(step for commit, step in self.plan if commit in commits)]

    def count_files(self):
        """Hints are left out, as a commit stands without them."""
        return sum(not name.endswith(("/LATEST", "/EARLIEST")) for name in self.place.files())

    def count_files_after(self, commits):
        self.place.clear()
        steps = self.steps()
        ends = [len(self.writers) + 2] + [i + 1 for i, step in enumerate(steps) if step[0] == "commit"]
        assert self.driver.run([*steps[: ends[commits]], ["close"]]).message == ""
        assert self.commits_shown() == commits
        return self.count_files()

    def commits_shown(self):
        """Checks that the table has exactly the rows of that many. None if there is no table."""
        catalog = cpaimon.connect(self.place.warehouse, options=self.place.options, threads=1)
        try:
            table = catalog.table(self.place.table)
        except cpaimon.NotFoundError:
            return None
        assert table.options.items() >= self.job.options.items()
        assert (list(table.primary_keys), list(table.partition_keys)) == (self.job.keys, ["part"])
        kinds = listed(table, "snapshots", "commit_kind")
        commits = len(kinds) - kinds.count("COMPACT")
        rows, changelog = self.states[commits]
        assert rows_in(table.scan()) == rows
        if commits and "file-index.bitmap.columns" in self.job.options:
            row = max(rows, key=lambda row: row[2])
            assert row in rows_in(table.scan(filter=f"n = {row[2]} AND text = '{row[3]}'"))
        if commits and "changelog-producer" in self.job.options:
            assert rows_in(table.scan(options={"incremental-between": f"0,{len(kinds)}"})) == changelog
        return commits

    def reset(self):
        self.place.clear()

    def start(self, fault=("none", 0, 0)):
        self.reset()
        return self.driver.run(self.steps(), fault)

    def judge(self, outcome, may_leave_files, reuses_writers):
        """Checks what the job left, now that the fault is over, and then has it finished."""
        is_sure = outcome.status not in ("killed", "unknown_outcome")
        acknowledged = sum(step[0] == "commit" for step in self.steps()[: outcome.steps])
        reuses_writers &= outcome.status != "killed"
        self.driver.run([["abort" if reuses_writers else "close"]])
        shown = self.commits_shown()
        assert shown is not None or outcome.steps < 2
        assert (shown or 0) in ([acknowledged] if is_sure else [acknowledged, acknowledged + 1])
        strays = self.count_files() - (0 if shown is None else self.file_counts[shown])
        assert strays == 0 or (strays > 0 and (may_leave_files or not is_sure)), self.place.files()

        rest = self.steps(range(acknowledged + 1, 1000)) if reuses_writers else self.steps()
        assert self.driver.run([*rest, ["close"]]).message == ""
        assert self.commits_shown() == len(self.states) - 1
        assert self.count_files() == self.file_counts[-1] + strays, self.place.files()
        assert self.driver.descriptors() <= self.descriptors


def listed(table, system_table, column):
    return table.system_table(system_table).scan(columns=[column]).to_arrow()[column].to_pylist()


def rows_in(scan):
    return sorted(zip(*scan.to_arrow().select(NAMES).to_pydict().values()))


class Sweep:
    """Goes on past a fault that the library mishandles, so as to report them all."""

    def __init__(self):
        self.statuses, self.failures = Counter(), []

    @contextlib.contextmanager
    def case(self, trial, fault, outcome):
        self.statuses[outcome.status] += 1
        try:
            yield
        except (AssertionError, cpaimon.Error) as failure:
            line = traceback.extract_tb(failure.__traceback__)[-1].line
            self.failures.append(f"{fault}: {outcome}\n  {line}\n  {str(failure)[:300]}")
            trial.driver.run([["close"]])

    def end(self):
        print(f"{self.statuses.total()} faults: {dict(self.statuses)}")
        assert not self.failures, f"{len(self.failures)} failures:\n" + "\n".join(self.failures[:20])
        assert self.statuses
