"""Carries out a history's steps with cpaimon. Java takes every kind of step that has no entry in ACTIONS."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from random import Random

import cpaimon
import pyarrow as pa

from ..generate.design import Column
from ..generate.history import Step
from ..generate.specs import Spec
from .arrays import to_array


@dataclass(frozen=True)
class Target:
    warehouse: Path
    name: str
    columns: list[Column]  # As they are after the step.
    rng: Random  # For choices that must not show in the table.

    def catalog(self) -> cpaimon.Catalog:
        return cpaimon.connect(self.warehouse)

    def table(self) -> cpaimon.Table:
        return self.catalog().table(self.name)


def _sql(spec: Spec) -> str:
    if isinstance(spec, str):
        return spec
    kind, _, nullability = spec["type"].partition(" ")
    members = [f"{field['name']} {_sql(field['type'])}" for field in spec.get("fields", [])]
    members += [_sql(spec[part]) for part in ("key", "value", "element") if part in spec]
    members += [str(spec["length"])] if "length" in spec else []
    return f"{kind}<{', '.join(members)}> {nullability}".rstrip()


def _create(target: Target, step: Step) -> None:
    columns = [
        f"{column['name']} {_sql(column['type'])}" + (f" DEFAULT {column['default']}" if column["default"] else "")
        for column in step["columns"]
    ]
    keys = step["primary_keys"], step["partition_keys"]
    target.catalog().create_table(target.name, ", ".join(columns), *keys, step["options"])


def _write(target: Target, step: Step) -> None:
    rng, changes = target.rng, step["changes"]
    arrays = {c.name: to_array([row[i] for _, row in changes], c.type) for i, c in enumerate(target.columns)}
    if any(kind != "+I" for kind, _ in changes):
        arrays["_row_kind"] = pa.array([kind for kind, _ in changes])
    rows = pa.table(arrays).select(rng.sample(range(len(arrays)), len(arrays)))
    options = step["options"] | ({"write-buffer-size": "256 kb"} if rng.random() < 0.3 else {})
    table, overwrites, partition = target.table(), step["action"] == "overwrite", step.get("partition")
    if rng.random() < 0.5:
        with table.writer(overwrite=overwrites, partition=partition, options=options) as writer:
            for batch in rows.to_batches(len(rows) // rng.randint(1, 9) + 1):
                writer.write(batch)
    elif overwrites:
        table.overwrite(rows, partition, options=options)
    else:
        table.write(rows, options=options)


def _compact(target: Target, step: Step) -> None:
    choices = {name: step[name] for name in ("partition", "sort_by", "zorder") if name in step}
    target.table().compact(full=step.get("full", True), **choices)


def _update(target: Target, step: Step) -> None:
    column = next(column for column in target.columns if column.name == step["column"])
    value = to_array([step["value"]], column.type)[0].as_py()
    target.table().update({column.name: value}, step["filter"], options=step["options"])


def _consume(target: Target, step: Step) -> None:
    table, snapshot = target.table(), step["snapshot"]
    if table.system_table("consumers").scan().count() == 0:
        table.set_consumer(step["name"], snapshot)
    # Overwrites are passed over, since the rows that they removed may have expired.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cpaimon.ReadWarning)
        list(table.stream(consumer=step["name"], until=snapshot, options={"streaming-read-overwrite": "false"}))


def _path(step: Step) -> str:
    return ".".join(step["path"])


ACTIONS: dict[str, Callable[[Target, Step], object]] = {
    "create": _create,
    "write": _write,
    "overwrite": _write,
    "add": lambda target, step: target.table().add_column(_path(step), _sql(step["type"])),
    "drop": lambda target, step: target.table().drop_column(_path(step)),
    "rename": lambda target, step: target.table().rename_column(_path(step), step["to"]),
    "retype": lambda target, step: target.table().set_type(_path(step), _sql(step["type"])),
    "move first": lambda target, step: target.table().move_column(_path(step), first=True),
    "set default": lambda target, step: target.table().set_default(_path(step), step["default"][1:-1]),
    "compact": _compact,
    "merge manifests": lambda target, step: target.table().compact(manifests=True),
    "delete where": lambda target, step: target.table().delete(step["filter"], options=step["options"]),
    "update where": _update,
    "expire": lambda target, step: target.table().expire_snapshots(keep=step["keep"], older_than=timedelta(0)),
    "clean": lambda target, step: target.table().remove_orphan_files(older_than=timedelta(0)),
    "tag": lambda target, step: target.table().create_tag(step["name"], snapshot=step["snapshot"]),
    "rename tag": lambda target, step: target.table().rename_tag(step["name"], step["to"]),
    "delete tag": lambda target, step: target.table().delete_tag(step["name"]),
    "branch": lambda target, step: target.table().create_branch(step["name"], tag=step["tag"]),
    "delete branch": lambda target, step: target.table().delete_branch(step["name"]),
    "fast-forward": lambda target, step: target.table().fast_forward(step["name"], discard_commits=True),
    "roll back": lambda target, step: target.table().rollback(snapshot=step["snapshot"]),
    "roll back to tag": lambda target, step: target.table().rollback(tag=step["name"]),
    "consume": _consume,
    "delete consumer": lambda target, step: target.table().delete_consumer(step["name"]),
}
