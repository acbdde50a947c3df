"""The JSON form of values, and the canonical text in which rows are compared.

BOOLEAN, integers, STRING   themselves
FLOAT, DOUBLE               a number (FLOAT widened exactly), or "NaN", "Infinity", "-Infinity"
DECIMAL                     plain text at the type's scale
BYTES, BLOB, geometries     hexadecimal text
DATE, TIME, TIMESTAMP       days since 1970, milliseconds of the day, nanoseconds since 1970
ARRAY, VECTOR, ROW          a list
MAP, MULTISET               a list of [key, value]
VARIANT                     [metadata, value] in hexadecimal; canonically {"variant": decoded}
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from . import variant
from .datatypes import TIMESTAMPS, Field, Type

Row = Sequence[Any]
Rewrite = Callable[[Any], Any]

to_text: Callable[[Any], str] = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


def float_value(number: float) -> float | str:
    return number if math.isfinite(number) else json.dumps(number)


def canonical_lines(
    rows: Iterable[Row], fields: Sequence[Field], ignore: Collection[str], unordered: Collection[str], json_text: bool
) -> list[str]:
    """One line a row, such that rows with the same meaning have the same text."""
    rewrites: list[tuple[int, Rewrite]] = []
    for index, field in enumerate(fields):
        if field.name in ignore:
            rewrites.append((index, lambda _: None))
        elif json_text and field.type.kind == "STRING":
            rewrites.append((index, _respell_json))
        elif rewrite := _rewrite_for(field.type):
            rewrites.append((index, rewrite))
        if field.name in unordered:
            rewrites.append((index, _sort))
    return [to_text(_apply(rewrites, row)) for row in rows]


def difference(what: str, wanted: list[str], got: list[str]) -> str:
    """Describes how two lists of lines differ."""
    missing = list((Counter(wanted) - Counter(got)).elements())
    extra = list((Counter(got) - Counter(wanted)).elements())
    lines = [f"{what}: {len(got)} lines for {len(wanted)}; {len(missing)} missing, {len(extra)} unexpected"]
    if not missing and not extra and wanted != got:
        missing, extra = zip(*[pair for pair in zip(wanted, got) if pair[0] != pair[1]])
        lines.append("  the order differs")
    lines += [f"  expected {line[:1500]}" for line in missing[:2]] + [f"  got      {line[:1500]}" for line in extra[:2]]
    return "\n".join(lines)


def _apply(rewrites: list[tuple[int, Rewrite]], values: Row) -> list[Any]:
    result = list(values)
    for index, rewrite in rewrites:
        if result[index] is not None:
            result[index] = rewrite(result[index])
    return result


def _rewrite_for(type_: Type) -> Rewrite | None:
    """What makes a non-null value canonical, or None if every value already is."""
    if type_.kind == "VARIANT":
        return lambda pair: {"variant": variant.decode(*map(bytes.fromhex, pair))}
    if type_.kind in TIMESTAMPS and type_.unit_digits < 9:
        # Java can hold digits that the type's Arrow unit has no room for.
        unit = 10 ** (9 - type_.unit_digits)
        return lambda nanos: nanos - nanos % unit
    inner = [(i, rewrite) for i, child in enumerate(type_.children) if (rewrite := _rewrite_for(child.type))]
    if type_.kind == "MAP":
        return lambda entries: _sort([_apply(inner, entry) for entry in entries])
    if not inner:
        return None
    if type_.kind == "ROW":
        return lambda row: _apply(inner, row)
    return lambda items: [_apply(inner, [item])[0] for item in items]


def _sort(items: list[Any]) -> list[Any]:
    return sorted(items, key=to_text)


def _respell_json(text: str) -> str:
    try:
        return to_text(json.loads(text)) if text.lstrip()[:1] in ("{", "[") else text
    except ValueError:
        return text
