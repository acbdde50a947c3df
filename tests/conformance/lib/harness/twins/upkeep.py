"""Random steps that name, drop and return to snapshots, between further writes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from ..generate.design import Design
from ..generate.history import Step, draw_changes, draw_overwrite
from .script import draw_compaction, settled

_STEPS = 14


class Upkeep:
    """Snapshot ids differ between twins. So a `mark` step numbers the latest snapshot, and later steps are `at` a mark.

    Java's expiry does not look at branches. So the tag that a branch began at stays for as long as the branch.
    """

    def __init__(self, design: Design) -> None:
        self._design, self._rng, self._numbers = design, design.rng, count()
        self._marks: list[int] = []  # Those that have not expired.
        self._consumer: int | None = None  # The last mark that it has read.
        self.tags: dict[str, int] = {}
        self.branches: dict[str, str] = {}  # Each one's tag.

    def steps(self) -> Iterator[Step]:
        draws = {self._write: 5, self._compact: 2, self._tag: 3, self._drop_tag: 2, self._branch: 3, self._expire: 3}
        draws |= {self._roll_back: 1.5, self._consume: 1.5, self._clean: 1}
        yield from self._write()
        for draw in self._rng.choices(list(draws), list(draws.values()), k=_STEPS):
            yield from draw()
        if self._consumer is not None:
            yield {"action": "delete consumer", "name": "reader"}
        if self.branches and self._rng.random() < 0.3:
            name = self._rng.choice(list(self.branches))
            # Java deletes the other tags of the branch's first snapshot, and cpaimon keeps them.
            base = self.branches[name]
            doomed = [tag for tag, mark in self.tags.items() if mark == self.tags[base] and tag != base]
            if any(tag in self.branches.values() for tag in doomed):
                return
            while doomed:
                del self.tags[doomed[-1]]
                yield {"action": "delete tag", "name": doomed.pop()}
            self.tags, self.branches = {}, {}
            yield {"action": "fast-forward", "name": name}
        elif not self.branches:
            retention = {"snapshot.num-retained.min": "1", "snapshot.num-retained.max": "1"}
            yield from self._write(retention | {"snapshot.expire.limit": "1000"})

    def _draw_write(self, options: dict[str, str]) -> Step:
        design = self._design
        changes = draw_changes(design, min(60, len(design.keys) + 20), 0, 1)
        overwrites = "overwrite" in design.traits and self._rng.random() < 0.3
        step = draw_overwrite(design, changes) if overwrites else {"action": "write", "changes": changes}
        return step | {"options": options}

    def _write(self, options: dict[str, str] | None = None) -> Iterator[Step]:
        yield from settled(self._design, self._draw_write(options or {}))
        self._marks.append(next(self._numbers))
        yield {"action": "mark", "number": self._marks[-1]}

    def _compact(self) -> Iterator[Step]:
        yield draw_compaction(self._design)

    def _tag(self) -> Iterator[Step]:
        name = f"tag{next(self._numbers)}"
        self.tags[name] = self._rng.choice(self._marks)
        yield {"action": "tag", "name": name, "at": self.tags[name]}

    def _drop_tag(self) -> Iterator[Step]:
        if free := [name for name in self.tags if name not in self.branches.values()]:
            name = self._rng.choice(free)
            mark = self.tags.pop(name)
            if self._rng.random() < 0.25:
                self.tags[f"{name}r"] = mark
                yield {"action": "rename tag", "name": name, "to": f"{name}r"}
            else:
                yield {"action": "delete tag", "name": name}

    def _branch(self) -> Iterator[Step]:
        rng = self._rng
        if self.branches and rng.random() < 0.7:
            name = rng.choice(list(self.branches))
            if rng.random() < 0.6:
                yield from settled(self._design, self._draw_write({}) | {"branch": name})
            else:
                del self.branches[name]
                yield {"action": "delete branch", "name": name}
        elif self.tags:
            name = f"branch{next(self._numbers)}"
            self.branches[name] = rng.choice(list(self.tags))
            yield {"action": "branch", "name": name, "tag": self.branches[name]}

    def _expire(self) -> Iterator[Step]:
        mark = self._rng.choice(self._marks)
        held = self._consumer is not None and self._consumer < mark
        self._marks = [m for m in self._marks if (m > self._consumer if held else m >= mark)]
        yield {"action": "expire", "at": mark}

    def _roll_back(self) -> Iterator[Step]:
        least = max([self._consumer or 0, *map(self.tags.__getitem__, self.branches.values())])
        targets = [{"action": "roll back", "at": mark} for mark in self._marks if mark >= least]
        targets += [{"action": "roll back to tag", "name": n, "at": m} for n, m in self.tags.items() if m >= least]
        step = self._rng.choice(targets)
        self._marks = [mark for mark in self._marks if mark < step["at"]] + [step["at"]]
        self.tags = {name: mark for name, mark in self.tags.items() if mark <= step["at"]}
        yield step

    def _consume(self) -> Iterator[Step]:
        if later := [mark for mark in self._marks if self._consumer is None or mark > self._consumer]:
            self._consumer = self._rng.choice(later)
            yield {"action": "consume", "name": "reader", "at": self._consumer}

    def _clean(self) -> Iterator[Step]:
        yield self._draw_write({"write-only": "true"}) | {"action": "abandon"}
        yield {"action": "clean"}
