"""Draws tables, and compares their twins along their histories."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from random import Random
from textwrap import indent

import cpaimon

from .. import jvm
from ..cases import DEFAULT_JAVA
from ..generate.design import Column, Design
from ..generate.features import Features
from ..generate.history import Step
from ..worker import Worker
from .questions import Question, lookups, probes, random_filters
from .script import MODIFICATIONS, WRITES, compacts_freely, epilogue, expires, script
from .triplet import OUR_STEPS, Differs, JavaFails, Triplet, has_other_bounds
from .upkeep import Upkeep

_ATTEMPTS = 5


def run(warehouse: Path, seed: int, numbers: Iterable[int], features: Features) -> Counter[str]:
    """Prints each difference, and returns counts of what was done."""
    if not features.only & {"orc", "avro"}:
        features = Features(features.only | {"parquet"}, features.without)
    warehouse.mkdir(parents=True, exist_ok=True)
    tally = Counter({"tables passed": 0, "tables failed": 0})
    with closing(jvm.start("Twins", DEFAULT_JAVA)) as java:
        for done, number in enumerate(numbers):
            if done and done % 25 == 0:
                print(f"so far: {summary(tally)}", flush=True)
            _check_table(java, warehouse, f"t{number:03}", f"{seed}/{number}", features, tally)
    return tally


def summary(tally: Counter[str]) -> str:
    counts = [f"{count} {what}" for what, count in tally.items() if not what.startswith(OUR_STEPS)]
    steps = [
        f"{count} {what.removeprefix(OUR_STEPS)}"
        for what, count in sorted(tally.items())
        if what.startswith(OUR_STEPS) and count
    ]
    return f"{', '.join(counts)}; {OUR_STEPS}{', '.join(steps)}"


def _check_table(java: Worker, warehouse: Path, name: str, seed: str, features: Features, tally: Counter[str]) -> None:
    for attempt in range(_ATTEMPTS):
        design = Design(Random(f"{seed}/{attempt}"), features)
        triplet = Triplet(java, warehouse, name, design, tally)
        try:
            _live(triplet, design)
        except JavaFails as error:
            print(f"{name}: drawn again. {str(error)[:400]}", flush=True)
            tally["drawn again"] += 1
            triplet.remove()
            continue
        except (Differs, cpaimon.Error) as error:
            steps = "\n".join(["steps, with * where cpaimon took the turn:", *triplet.log])
            print(f"{name}: FAILED. {error}\n{indent(steps, '  ')}", flush=True)
            tally["tables failed"] += 1
            return
        tally["tables passed"] += 1
        triplet.remove()
        return
    raise SystemExit(f"Java failed on its own {name} in {_ATTEMPTS} attempts")


def _live(triplet: Triplet, design: Design) -> None:
    rng = design.rng
    committed: dict[int, list[Column]] = {}  # The steps that made a snapshot, and the columns then.
    for number, step in enumerate(script(design)):
        triplet.carry_out(step)
        if "path" in step or number == 0:
            triplet.compare_schemas()
        elif step["action"] == "merge manifests" or not triplet.have_all_committed():
            triplet.compare_reads(Question(design.columns))  # Some twin's latest snapshot may have older columns.
        else:
            if committed and rng.random() < 0.3:
                triplet.compare_diffs(rng.choice(list(committed)))
            committed[number] = list(design.columns)
    for number, columns in committed.items():
        for question in [Question(columns, number), *random_filters(rng, columns, 1, number)]:
            triplet.compare_reads(question)
    for question in itertools.chain(_of_the_latest(triplet, design), _streams(design)):
        triplet.compare_reads(question)
    if _has_the_same_files(design, triplet.steps):
        triplet.compare_files()
    triplet.compare_orphans()
    if "upkeep" in design.traits:
        _keep_up(triplet, design)
    triplet.check()

    start = len(triplet.steps) - 1
    # Java's own return to an expired snapshot leaves EARLIEST too high, and its streams then start too late.
    has_returned = any(step["action"] in ("fast-forward", "roll back to tag") for step in triplet.steps)
    for step in epilogue(design):
        triplet.carry_out(step, by_java=True)
        triplet.compare_reads(Question(design.columns))
        if step["action"] == "clean":
            for question in random_filters(rng, design.columns, 2):
                triplet.compare_reads(question)
        if step["action"] == "compact" and not has_returned:
            triplet.compare_reads(Question(design.columns, start, is_stream=True))


def _keep_up(triplet: Triplet, design: Design) -> None:
    upkeep, columns = Upkeep(design), design.columns
    for step in upkeep.steps():
        triplet.carry_out(step)
        if step["action"] in ("mark", "abandon", "consume", "tag", "rename tag"):
            continue
        triplet.compare_reads(Question(columns, branch=step.get("branch")))
        if step["action"] in (*WRITES, "compact") and not expires(step):
            continue
        triplet.compare_history()
        triplet.compare_orphans()
        for tag in upkeep.tags:
            triplet.compare_reads(Question(columns, options={"scan.tag-name": tag}))
        for branch in upkeep.branches:
            triplet.compare_reads(Question(columns, branch=branch))


def _of_the_latest(triplet: Triplet, design: Design) -> Iterator[Question]:
    rng, columns, options = design.rng, design.columns, design.options
    yield Question(columns)
    rows = triplet.rows()
    keys = options["bucket-key"].split(",") if "bucket-key" in options else [c.name for c in design.primary_keys]
    listings = [value for name, value in options.items() if name.startswith("file-index.") and name.endswith("columns")]
    yield from lookups(rng, columns, keys, rows)
    stressed = ",".join(listings).split(",") + [column.name for column in columns if has_other_bounds(column.type)]
    yield from probes(rng, columns, stressed, rows)


def _streams(design: Design) -> Iterator[Question]:
    yield Question(design.columns, is_stream=True)
    if "overwrite" in design.traits and design.primary_keys and "changelog-producer" not in design.options:
        yield Question(design.columns, is_stream=True, options={"streaming-read-overwrite": "true"})


def _has_the_same_files(design: Design, steps: list[Step]) -> bool:
    has_own_buckets = bool(design.primary_keys) and not design.fixed_buckets
    rewrites = (*MODIFICATIONS, *["compact"] * (not design.primary_keys))
    is_rewritten = any(step["action"] in rewrites for step in steps)
    return not (has_own_buckets or "target-file-size" in design.options or compacts_freely(design) or is_rewritten)
