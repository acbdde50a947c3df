"""Maintains copies of the suite's tables, and checks that each reads as it did."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from pathlib import Path

import cpaimon
import pyarrow as pa

from . import jvm, runner
from .cases import DEFAULT_JAVA, DEFAULT_SUITE, Case, list_areas, load_cases
from .compare import Verdict
from .datatypes import parse_fields
from .readers.base import Settings
from .readers.cpaimon import PythonPackage
from .recorder import is_hash_ordered
from .values import canonical_lines, difference
from .worker import Refused, Worker

WAREHOUSE = DEFAULT_SUITE / "warehouse"

# Java's own compaction changes the rows of these, whose reads pass over level 0. A sweep with Java checks the list.
CHANGED_BY_COMPACTION = {
    *["deletion_vectors.aggregation", "deletion_vectors.level0_hidden", "deletion_vectors.level0_only"],
    *["engines.first_row_level0", "engines.first_row_never_compacted"],
    *["streaming.vectors_lookup", "streaming.vectors_none"],
}

View = tuple[str, str | None]  # A table or one of its branches, and perhaps a tag.


class Failure(Exception):
    pass


def list_tables() -> list[str]:
    return sorted(f"{path.parents[1].stem}.{path.parent.name}" for path in WAREHOUSE.glob("*.db/*/schema"))


def sweep(folder: Path, names: Sequence[str], with_java: bool) -> Counter[str]:
    """Prints each failure, and returns counts of what was done."""
    tally, warehouse = Counter({"tables": len(names), "failures": 0}), folder / "warehouse"
    for name in names:
        _copy(name, warehouse)
    with ExitStack() as stack:
        java = stack.enter_context(closing(jvm.start("Twins", DEFAULT_JAVA))) if with_java else None
        for name in names:
            try:
                views = _readable_views(name)
                is_compacted = _maintain(warehouse, name, views, tally)
                if java:
                    _compare_in_java(java, folder, name, views, is_compacted, tally)
            except (Failure, Refused, cpaimon.Error) as error:
                print(f"FAIL {name}: {error}", flush=True)
                tally["failures"] += 1
    with closing(PythonPackage(Settings("", str(folder), {}, None, 60))) as reader:
        for outcome in runner.run(list(_lasting_cases(names)), [reader], pruning=False):
            tally["recorded answers"] += outcome.verdict is not None
            if outcome.verdict not in (None, Verdict.PASSED):
                print(f"FAIL {outcome.case.table}, in the case {outcome.case.id}: {outcome.detail}", flush=True)
                tally["failures"] += 1
    return tally


def _copy(name: str, warehouse: Path) -> None:
    path = name.replace(".", ".db/", 1)
    shutil.copytree(WAREHOUSE / path, warehouse / path)


def _column(table: cpaimon.Table, system_table: str, name: str) -> list:
    return table.system_table(system_table).scan(columns=[name]).to_arrow()[name].to_pylist()


def _scan(warehouse: Path, view: View) -> pa.Table:
    return cpaimon.connect(warehouse, threads=1).table(view[0]).scan(tag=view[1]).to_arrow()


def _readable_views(name: str) -> dict[View, pa.Table]:
    """With their rows. Some of the suite's tables are damaged, or must be refused."""
    catalog, rows = cpaimon.connect(WAREHOUSE), {}
    with suppress(cpaimon.Error):
        for branch in [name, *(f"{name}$branch_{b}" for b in _column(catalog.table(name), "branches", "branch_name"))]:
            for tag in [None, *_column(catalog.table(branch), "tags", "tag_name")]:
                with suppress(cpaimon.Error):
                    rows[branch, tag] = _scan(WAREHOUSE, (branch, tag))
    return rows


def _maintain(warehouse: Path, name: str, views: dict[View, pa.Table], tally: Counter[str]) -> bool:
    """Returns whether it was compacted. A table that cpaimon may not write still loses its old snapshots."""
    if (name, None) not in views:
        tally["unreadable"] += 1
        _require_refusal(warehouse, name)
        return False
    table = cpaimon.connect(warehouse).table(name)
    is_writable = _is_writable(table)
    tally["compacted" if is_writable else "not writable"] += 1
    if is_writable:
        table.compact(full=True)
        table.compact(manifests=True)
        _require_one_run(table)
    table.expire_snapshots(keep=1, older_than=timedelta(0))
    table.remove_orphan_files(older_than=timedelta(0))
    snapshots = _column(table, "snapshots", "snapshot_id")
    latest = max(snapshots, default=0)
    needed = min([int(table.options.get("scan.snapshot-id", latest)), *_column(table, "consumers", "next_snapshot_id")])
    if min(snapshots, default=needed) < needed:
        raise Failure(f"the expiry left the snapshots {snapshots}")
    if not (report := table.check(deep=True)).ok and cpaimon.connect(WAREHOUSE).table(name).check(deep=True).ok:
        raise Failure(f"the check now fails: {report}")
    # These have the same files, so their rows come in the same order. Arrow's own equality fails on a NaN.
    for view in views.keys() - {(name, None)}:
        tally["tags and branches"] += 1
        if str(_scan(warehouse, view).to_pydict()) != str(views[view].to_pydict()):
            raise Failure(f"the rows of {view} have changed")
    return is_writable


def _require_refusal(warehouse: Path, name: str) -> None:
    """A compaction must not turn rows that cannot be read into some that can, or leave a file behind."""
    folder = warehouse / name.replace(".", ".db/", 1)
    files = set(folder.rglob("*"))
    with suppress(cpaimon.Error):
        cpaimon.connect(warehouse).table(name).compact(full=True)
    if changed := files ^ set(folder.rglob("*")):
        raise Failure(f"it cannot be read, yet a compaction added or removed {changed}")


def _is_writable(table: cpaimon.Table) -> bool:
    try:
        table.writer().close()
    except (cpaimon.UnsupportedError, cpaimon.InvalidArgumentError):
        return False
    return True


def _require_one_run(table: cpaimon.Table) -> None:
    levels = set(_column(table, "files", "level"))
    if table.primary_keys and (0 in levels or len(levels) > 1):
        raise Failure(f"the compaction left files in the levels {sorted(levels)}")


def _lasting_cases(names: Sequence[str]) -> Iterator[Case]:
    """Those that read the latest rows of a branch, or a tag's."""
    for area in list_areas(DEFAULT_SUITE):
        for case in load_cases(DEFAULT_SUITE, area):
            name, *suffixes = case.with_branch_in_name().table.split("$")
            is_plain = all(suffix.startswith("branch_") or suffix == "row_tracking" for suffix in suffixes)
            is_lasting = case.command != "tail" and is_plain and case.options.keys() <= {"scan.tag-name", "branch"}
            is_changed = name in CHANGED_BY_COMPACTION and "scan.tag-name" not in case.options
            if name in names and is_lasting and not is_changed and case.error is None:
                yield case


def _java_rows(java: Worker, warehouse: Path, view: View) -> list[str]:
    request = {"role": "read", "warehouse": str(warehouse), "table": view[0], "streaming": False}
    request["options"] = {"scan.tag-name": view[1]} if view[1] else {}
    described = java.ask({**request, "action": "describe"})[1]
    fields = parse_fields(described["type"]["fields"])
    unordered = [field.name for field in fields if is_hash_ordered(field.name, described["options"])]
    return sorted(canonical_lines(java.ask({**request, "action": "read"})[0], fields, (), unordered, json_text=False))


def _compare_in_java(
    java: Worker, folder: Path, name: str, views: dict[View, pa.Table], is_compacted: bool, tally: Counter[str]
) -> None:
    for view in views:
        try:
            wanted = _java_rows(java, WAREHOUSE, view)
        except Refused:
            tally["that Java cannot read"] += 1
            continue
        if view == (name, None) and is_compacted and cpaimon.connect(WAREHOUSE).table(name).primary_keys:
            wanted = _after_javas_compaction(java, folder / "java", name, wanted, tally)
        tally["reads by Java"] += 1
        if (got := _java_rows(java, folder / "warehouse", view)) != wanted:
            raise Failure(difference(f"Java's read of {view}", wanted, got))


def _after_javas_compaction(
    java: Worker, warehouse: Path, name: str, before: list[str], tally: Counter[str]
) -> list[str]:
    _copy(name, warehouse)
    try:
        java.ask({"role": "write", "warehouse": str(warehouse), "table": name, "action": "compact"})
    except Refused as error:
        print(f"{name}: Java cannot compact it. {error}", flush=True)
        tally["that Java cannot compact"] += 1
        return before
    after = _java_rows(java, warehouse, (name, None))
    tally["that Java's compaction changes"] += after != before
    if (after != before) != (name in CHANGED_BY_COMPACTION):
        raise Failure(f"CHANGED_BY_COMPACTION is wrong. {difference('Its rows, once Java compacted', before, after)}")
    return after
