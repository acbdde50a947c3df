"""Three tables with one history, and what it means for Java to read them alike."""

from __future__ import annotations

import json
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import cpaimon

from .. import arrow, sql
from ..datatypes import FLOATS, TIMESTAMPS, Type
from ..evaluator import compile_filter
from ..generate.design import Design
from ..generate.history import Step
from ..recorder import is_hash_ordered
from ..values import canonical_lines, difference, to_text
from ..worker import Refused, Worker
from . import ours, replay
from .questions import Question
from .script import MODIFICATIONS, expires

JAVA, OURS, TURNS = TWINS = "java", "ours", "turns"  # Each is a database.

OUR_STEPS = "steps by cpaimon: "  # Begins the tally of each kind.
_FILE_COLUMNS = [
    *["partition", "bucket", "schema_id", "level", "record_count", "deleteRowCount", "file_source"],
    *["min_key", "max_key", "null_value_counts", "min_value_stats", "max_value_stats"],
]


class Differs(Exception):
    """A twin that cpaimon wrote to is not like Java's."""


class JavaFails(Exception):
    """Java cannot carry out or read its own twin, so there is nothing to compare with."""


class Triplet:
    def __init__(self, java: Worker, warehouse: Path, name: str, design: Design, tally: Counter[str]) -> None:
        self._java = java
        self._warehouse = warehouse
        self._name = name
        self._design = design
        self._tally = tally
        self._rng = Random(design.rng.random())
        self._is_our_turn: dict[str, bool] = defaultdict(lambda: self._rng.random() < 0.5)  # By the kind of step.
        self._marks: dict[str, dict[int, int]] = {twin: {} for twin in TWINS}
        self._overwrites: set[int] = set()  # The deletions and updates that cpaimon committed so.
        self.log: list[str] = []
        self.steps: list[Step] = []
        # The latest snapshot after each step. Ids differ where one twin's writer compacted as it wrote.
        self.snapshots: dict[str, list[int]] = {twin: [] for twin in TWINS}

    def carry_out(self, step: Step, by_java: bool = False) -> None:
        action = step["action"]
        if action == "mark":
            for twin in TWINS:
                self._marks[twin][step["number"]] = self.snapshots[twin][-1]
            self.log[-1] += f", mark {step['number']}"
            return
        can = action in ours.ACTIONS and not by_java
        kind = "write" if "changes" in step else "alter" if "path" in step else action
        self._is_our_turn[kind] ^= can
        is_ours = {JAVA: False, OURS: can, TURNS: can and self._is_our_turn[kind]}
        if step.get("only_ours"):
            is_ours = dict.fromkeys(TWINS, True)
        details = {name: len(value) if name == "changes" else value for name, value in step.items()}
        details.pop("predicate", None)
        self.log.append(f"{len(self.log)}{'*' * is_ours[TURNS]} {json.dumps(details, ensure_ascii=False)}")
        self.steps.append(step)
        wanted = self._rows_after(step) if action in MODIFICATIONS else None
        for twin in TWINS:
            own, suffix = self._with_snapshot(twin, step), _branch_suffix(step.get("branch"))
            if is_ours[twin]:
                latest = self._carry_out_ourselves(twin, own, suffix)
            else:
                latest = self._ask(twin, "write", own, suffix)[1]["snapshot"]
            self.snapshots[twin].append(self.snapshots[twin][-1] if suffix else latest)
            if action.startswith("roll back"):  # Later ids will be used again.
                self._marks[twin] = {mark: id for mark, id in self._marks[twin].items() if id <= latest}
        self._tally[OUR_STEPS + kind] += sum(is_ours.values())
        for twin in TWINS if wanted is not None else ():
            if (got := self._lines(twin, Question(self._design.columns))) != wanted:
                failure = JavaFails if twin == JAVA and not is_ours[twin] else Differs
                raise failure(difference(f"the rows of '{twin}' after '{action}'", wanted, got))

    def _with_snapshot(self, twin: str, step: Step) -> Step:
        if "at" not in step:
            return step
        snapshot = self._marks[twin][step["at"]]
        return step | {"snapshot": snapshot, "keep": self.snapshots[twin][-1] - snapshot + 1}

    def _rows_after(self, step: Step) -> list[str]:
        """What a deletion or update must leave, worked out here."""
        question = Question(self._design.columns)
        self.compare_reads(question)
        matches, rows = compile_filter(sql.parse(step["filter"]), question.fields), self.rows()
        self._tally["rows deleted or updated"] += sum(map(matches, rows))
        if "column" not in step:
            return self._canonical(question, [row for row in rows if not matches(row)])
        index = [column.name for column in question.columns].index(step["column"])
        for row in list(filter(matches, rows)):
            row[index] = step["value"]
        return self._canonical(question, rows)

    def have_all_committed(self) -> bool:
        return all(ids[-1] > ids[-2] for ids in self.snapshots.values())

    def rows(self) -> list[Any]:
        return self._ask(JAVA, "read", {"action": "read"})[0]

    def compare_schemas(self) -> None:
        def schema(twin: str) -> list[str]:
            reply = self._ask(twin, "read", {"action": "describe"})[1]
            del reply["options"]["path"]
            parts = [*reply.pop("type")["fields"], *reply.pop("options").items(), reply]
            return sorted(map(to_text, parts))

        self._compare("the schema", schema, TWINS[1:])

    def compare_files(self) -> None:
        """Only for a table whose rows and options decide what each file holds."""
        described = self._ask(JAVA, "read", {"action": "describe"}, "$files")[1]
        names = [field["name"] for field in described["type"]["fields"]]
        unlike = [column.name for column in self._design.columns if has_other_bounds(column.type)]

        def files(twin: str) -> list[str]:
            rows = self._ask(twin, "read", {"action": "read"}, "$files")[0]
            for row in rows:
                for bounds in map(names.index, ("min_value_stats", "max_value_stats")):
                    row[bounds] = re.sub(rf"\b({'|'.join(unlike) or '$'})=[^,}}]*", r"\1", row[bounds])
            lines = (to_text([row[names.index(name)] for name in _FILE_COLUMNS]) for row in rows)
            return sorted(re.sub(r"\[B@\w+", "bytes", line) for line in lines)  # Java shows an array's address.

        self._compare("the files", files, TWINS[1:])

    def compare_history(self) -> None:
        """Which marked snapshots are retained, and where the tags and consumers are."""

        def history(twin: str) -> list[str]:
            def listed(table: str, *columns: int) -> list[Any]:
                return self._ask(twin, "read", {"action": "read", "projection": columns}, table)[0]

            marks = {snapshot: mark for mark, snapshot in self._marks[twin].items()}
            ids = [id for (id,) in listed("$snapshots", 0)]
            # cpaimon may keep the last snapshot that a consumer read, for the rows that the next one removed.
            consumed = {self._marks[twin].get(s["at"]) for s in self.steps if s["action"] == "consume"}
            lines = [f"mark {marks[id]} is retained" for id in ids if id in marks and id not in consumed]
            if expires(self.steps[-1]) and min(ids) not in marks and len(ids) > 1 and min(ids) - 1 not in consumed:
                lines.append(f"the snapshot before the earliest has the mark {marks.get(min(ids) - 1)}")
            lines += [f"{name} is at mark {marks.get(id)}" for name, id in listed("$tags", 0, 1)]
            lines += [f"{name} has read mark {marks.get(id - 1)}" for name, id in listed("$consumers", 0, 1)]
            return sorted(lines + [name for (name,) in listed("$branches", 0)])

        self._compare("the history", history, TWINS[1:])

    def compare_orphans(self) -> None:
        """No twin may leak a file unless Java's does."""
        orphans = {twin: self._ask(twin, "write", {"action": "list orphans"})[1]["orphans"] for twin in TWINS}
        if orphans[OURS] and not orphans[JAVA]:
            raise Differs(f"'{OURS}' has orphan files: {', '.join(orphans[OURS][:5])}")

    def check(self) -> None:
        """cpaimon's own check must pass what Java and it have written."""
        for twin in TWINS:
            report = self._target(twin).table().check(deep=True)
            if not report.ok:
                raise Differs(f"cpaimon's check fails '{twin}': {report}")

    def compare_diffs(self, step: int) -> None:
        """cpaimon's diff between the snapshots after that step and the last must be that between Java's reads."""
        question = Question(self._design.columns)
        for twin in TWINS:
            ids = self._rng.sample([self.snapshots[twin][step], self.snapshots[twin][-1]], 2)
            requests = ({"action": "read", "options": {"scan.snapshot-id": str(id)}, "streaming": True} for id in ids)
            old, new = (Counter(self._canonical(question, self._ask(twin, "read", r)[0])) for r in requests)
            wanted = [f"+{line}" for line in (new - old).elements()] + [f"-{line}" for line in (old - new).elements()]
            diff = self._target(twin).table().diff(*ids)
            lines = self._canonical(question, arrow.to_rows(diff.columns, question.fields), order=list)
            got = sorted(kind[0] + line for kind, line in zip(diff["_row_kind"].to_pylist(), lines))
            self._tally["diffs"] += 1
            if got != wanted:
                raise Differs(difference(f"the diff of '{twin}' between the snapshots {ids}", wanted, got))

    def compare_reads(self, question: Question) -> None:
        self._tally["streams" if question.is_stream else "filtered reads" if question.filter else "whole reads"] += 1
        unlike: Sequence[str] = TWINS[1:]
        if not question.is_stream:
            try:
                digests = {twin: self._read(twin, question, "digest")[1] for twin in TWINS}
            except JavaFails:
                if not question.filter:
                    raise
                self._tally["filters that Java fails on in its own twin"] += 1
                return
            unlike = [twin for twin in unlike if digests[twin] != digests[JAVA]]
        if unlike and question.filter:
            self._compare_filtered(question, unlike)
        elif unlike:
            self._compare(str(question), lambda twin: self._lines(twin, question), unlike)

    def remove(self) -> None:
        for twin in TWINS:
            shutil.rmtree(self._warehouse / f"{twin}.db" / self._name, ignore_errors=True)

    def _compare_filtered(self, question: Question, unlike: Sequence[str]) -> None:
        """Java's pruning can lose rows of its own files. Another twin may then have them, but no other rows."""
        assert question.filter
        keep = compile_filter(sql.parse(question.filter), question.fields)
        rows = self._read(JAVA, replace(question, filter=None), "read")[0]
        right, javas = self._canonical(question, list(filter(keep, rows))), self._lines(JAVA, question)
        self._tally["filters that Java misreads in its own twin"] += javas != right
        for twin in unlike:
            got = self._lines(twin, question)
            if Counter(right) & Counter(javas) - Counter(got) or Counter(got) - (Counter(right) | Counter(javas)):
                raise Differs(difference(f"{question} of '{twin}'", right, got))

    def _compare(self, what: str, lines_of: Callable[[str], list[str]], twins: Sequence[str]) -> None:
        wanted = lines_of(JAVA)
        for twin in twins:
            if (got := lines_of(twin)) != wanted:
                raise Differs(difference(f"{what} of '{twin}'", wanted, got))

    def _lines(self, twin: str, question: Question) -> list[str]:
        rows = self._read(twin, question, "read")[0]
        if not question.is_stream:
            return self._canonical(question, rows)
        by_step = defaultdict(list)
        steps = range((question.step or 0) + 1, len(self.steps))
        for *row, kind, snapshot in rows:
            by_step[next(step for step in steps if self.snapshots[twin][step] >= snapshot)].append((kind, row))
        return [f"step {step}: {line}" for step in steps for line in self._changes(question, step, by_step[step])]

    def _changes(self, question: Question, number: int, changes: list[Any]) -> list[str]:
        """Keeps the order of each key's changes. Those that a writer works out itself count by their replay."""
        design, step = self._design, self.steps[number]
        is_derived = design.options.get("changelog-producer", "input") != "input"
        # Java's changelog takes nulls and repeats out of these arrays even where its table keeps them.
        blank = [is_derived and is_hash_ordered(column.name, design.options) for column in question.columns]
        rows = [[None if is_blank else value for value, is_blank in zip(row, blank)] for _, row in changes]
        lines = self._canonical(question, rows, order=list)
        key = [question.columns.index(column) for column in design.primary_keys + design.partition_keys]
        keyed = [(kind, to_text([row[i] for i in key]), line) for (kind, row), line in zip(changes, lines)]
        if not design.primary_keys:
            return sorted(f"{kind} {line}" for kind, _, line in keyed)
        if number in self._overwrites:
            return []  # Java's streams pass over it.
        if is_derived:
            return replay.net_effect(keyed)
        if step["action"] in MODIFICATIONS:
            return replay.upserts(keyed)
        return [f"{kind} {line}" for kind, _, line in sorted(keyed, key=lambda change: change[1])]

    def _canonical(self, question: Question, rows: list[Any], order: Callable[..., list[str]] = sorted) -> list[str]:
        unordered = [field.name for field in question.fields if is_hash_ordered(field.name, self._design.options)]
        return order(canonical_lines(rows, question.fields, (), unordered, json_text=False))

    def _read(self, twin: str, question: Question, role: str) -> tuple[list[Any], dict[str, Any]]:
        options = dict(question.options)
        if question.is_stream:
            first = self.snapshots[twin][question.step or 0] + 1
            options |= {"scan.mode": "from-snapshot", "scan.snapshot-id": str(first)}
        elif question.step is not None:
            options["scan.snapshot-id"] = str(self.snapshots[twin][question.step])
        action = "tail" if question.is_stream else "read"
        request = {"action": action, "options": options, "streaming": question.is_stream}
        request |= {"predicate": question.predicate, "projection": question.projection}
        return self._ask(twin, role, request, _branch_suffix(question.branch), str(question))

    def _ask(
        self, twin: str, role: str, request: dict[str, Any], suffix: str = "", about: str = ""
    ) -> tuple[list[Any], dict[str, Any]]:
        place = {"role": role, "warehouse": str(self._warehouse), "table": f"{twin}.{self._name}{suffix}"}
        try:
            return self._java.ask({"options": {}, **request, **place})
        except Refused as error:
            message = f"Java cannot {request['action']} {about or 'the table'}{suffix} of '{twin}': {error}"
            raise (JavaFails if twin == JAVA else Differs)(message) from None

    def _target(self, twin: str, suffix: str = "") -> ours.Target:
        return ours.Target(self._warehouse, f"{twin}.{self._name}{suffix}", self._design.columns, self._rng)

    def _carry_out_ourselves(self, twin: str, step: Step, suffix: str) -> int:
        target = self._target(twin, suffix)
        try:
            ours.ACTIONS[step["action"]](target, step)
        except cpaimon.Error as error:
            raise Differs(f"cpaimon cannot {step['action']} the table of '{twin}': {error}") from None
        table = target.table()
        latest = table.snapshot().id if table.snapshot() else 0
        if step["action"] in MODIFICATIONS:
            made = range(self.snapshots[twin][-1] + 1, latest + 1)
            if any(table.snapshot(id).commit_kind == "OVERWRITE" for id in made):
                self._overwrites.add(len(self.steps) - 1)
        return latest


def _branch_suffix(branch: str | None) -> str:
    return f"$branch_{branch}" if branch else ""


def has_other_bounds(type_: Type) -> bool:
    """cpaimon gives no bounds for a file with a NaN, and Java none for nanoseconds. Only filters can check these."""
    return type_.kind in FLOATS or (type_.kind in TIMESTAMPS and type_.precision > 6)
