"""The reads that Java makes of each twin."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from .. import pushdown, sql
from ..datatypes import FLOATS, GEOMETRIES, Field
from ..evaluator import order_key
from ..generate.design import Column
from ..generate.filters import draw_filter, sql_literal
from ..values import Row


@dataclass(frozen=True)
class Question:
    columns: list[Column]
    step: int | None = None  # Reads the snapshot that this step left, or else the latest. A stream starts after it.
    filter: str | None = None
    is_stream: bool = False
    options: dict[str, str] = field(default_factory=dict)
    projection: list[int] | None = None  # Where `columns` are in the table, unless they are all of it.
    branch: str | None = None

    @property
    def fields(self) -> list[Field]:
        return [Field(column.name, column.type) for column in self.columns]

    @property
    def predicate(self) -> Any:
        return self.filter and pushdown.translate(sql.parse(self.filter), self.fields)[0]

    def __str__(self) -> str:
        parts = ["the stream" if self.is_stream else "the rows", self.step is not None and f"after step {self.step}"]
        parts += [self.filter and f"where {self.filter}", self.options and f"with {self.options}"]
        parts += [self.branch and f"of {self.branch}"]
        return " ".join(filter(None, parts))


def random_filters(rng: Random, columns: list[Column], count: int, step: int | None = None) -> Iterator[Question]:
    """Only filters that Paimon's predicates express exactly."""
    fields = Question(columns).fields
    for _ in range(10 * count):
        text = draw_filter(rng, columns)
        if count and pushdown.translate(sql.parse(text), fields)[1]:
            count -= 1
            yield Question(columns, step, text)


def lookups(rng: Random, columns: list[Column], keys: Sequence[str], rows: Sequence[Row]) -> Iterator[Question]:
    """Filters on whole bucket keys, for which Java reads a single bucket."""
    for row in rng.sample(rows, min(2, len(rows))):
        terms = [compare(column, "=", value) for column, value in zip(columns, row) if column.name in keys]
        if terms and all(terms):
            yield Question(columns, filter=" AND ".join(terms))


def probes(rng: Random, columns: list[Column], stressed: Sequence[str], rows: Sequence[Row]) -> Iterator[Question]:
    """Filters that a wrong bound, null count or file index makes lose rows. The `stressed` columns get more."""
    for index, column in enumerate(columns):
        values = [row[index] for row in rows if row[index] is not None]
        filters = [f"{column.name} IS NULL", f"{column.name} IS NOT NULL"]
        if values and not column.type.children and column.type.kind not in ("VARIANT", *GEOMETRIES):
            key = order_key(column.type)
            filters += [compare(column, "<=", min(values, key=key)), compare(column, ">=", max(values, key=key))] * 2
            filters += [compare(column, op, rng.choice(values)) for op in ("=", "=", "<>")]
        count = min(len(filters), 5 if column.name in stressed else 1)
        for text in dict.fromkeys(filter(None, rng.sample(filters, count))):
            yield Question([column], filter=text, projection=[index])


def compare(column: Column, op: str, value: Any) -> str | None:
    if value is None or (column.type.kind in FLOATS and isinstance(value, str)):
        return None
    return f"{column.name} {op} {sql_literal(value, column.type)}"
