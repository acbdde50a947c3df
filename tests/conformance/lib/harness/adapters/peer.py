"""What the adapters for pypaimon and paimon-rust share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

import pyarrow as pa

Request = dict[str, Any]

_EPOCH = datetime(1970, 1, 1)
_METHODS = {
    "=": "equal",
    "<>": "notEqual",
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "in": "in",
    "not in": "notIn",
    "is null": "isNull",
    "is not null": "isNotNull",
    "starts with": "startsWith",
}


def with_pushdown_if_possible(read: Callable[[Request, Any], pa.Table], request: Request) -> pa.Table:
    """A filter that the reader rejects is no failure: the caller filters the rows anyway."""
    if request["predicate"] is not None:
        try:
            return read(request, _python_predicate(request["predicate"], request["kinds"]))
        except Exception:
            pass
    return read(request, None)


def first_snapshot(request: Request, table_options: Iterable[str], earliest: int, latest: int) -> int:
    """Where a tail starts. Neither reader has a stream that follows Paimon's options."""
    start = request["start"] or "latest"
    if start == "full" or request["options"]:
        raise NotImplementedError(f"no stream takes {request['options'] or start}")
    if any(name.startswith(("changelog.num-retained", "changelog.time-retained")) for name in table_options):
        raise NotImplementedError("no stream starts in a changelog that outlives its snapshot")
    return latest + 1 if start == "latest" else earliest if start == "earliest" else max(earliest, int(start))


def join_changes(changes: Iterable[tuple[int, pa.Table]]) -> pa.Table:
    """Joins each snapshot's rows, which have their kind as the first column, into the shape of a tail."""
    tables = []
    for snapshot_id, table in changes:
        if table.num_rows:
            ids = pa.array([snapshot_id] * table.num_rows, pa.int64())
            tables.append(
                table.remove_column(0).append_column("_row_kind", table[0]).append_column("_snapshot_id", ids)
            )
    return pa.concat_tables(tables) if tables else pa.table({})


def _python_predicate(node: dict[str, Any], kinds: dict[str, str]) -> dict[str, Any]:
    if "terms" in node:
        return {"method": node["op"], "children": [_python_predicate(term, kinds) for term in node["terms"]]}
    literals = [_python_value(value, kinds[node["column"]]) for value in node["values"]]
    return {"method": _METHODS[node["op"]], "field": node["column"], "literals": literals}


def _python_value(value: Any, kind: str) -> Any:
    if kind == "DATE":
        return date(1970, 1, 1) + timedelta(days=value)
    if kind == "TIME":
        return (_EPOCH + timedelta(milliseconds=value)).time()
    if kind.startswith("TIMESTAMP"):
        if value % 1000:
            raise ValueError("a datetime has no nanoseconds")
        zone = timezone.utc if kind == "TIMESTAMP_LTZ" else None
        return (_EPOCH + timedelta(microseconds=value // 1000)).replace(tzinfo=zone)
    return Decimal(value) if kind == "DECIMAL" else bytes.fromhex(value) if kind == "BYTES" else value
