"""SQL that holds for just the rows that a pyarrow expression keeps, where there is such."""

from __future__ import annotations

import pyarrow as pa
from pyarrow import types

from .implied import _NEVER, _any, _Translator
from .tree import Call, Literal, Node


class NoExactSql(Exception):
    """Its argument names the part of the expression."""


def exact_sql(root: Node, schema: pa.Schema) -> str:
    return _ExactTranslator(schema, rounds_times=False).rows_where(root, True)


class _ExactTranslator(_Translator):
    """Where the other leaves a part out or keeps more rows, this one is exact or raises."""

    def rows_where(self, node: Node, outcome: bool) -> str:
        if isinstance(node, Literal):
            return "TRUE" if node.value.as_py() is outcome else _NEVER
        # Unlike SQL's and Kleene's, these two are null if any operand is.
        is_strict = isinstance(node, Call) and node.name in ("and", "or")
        condition = None if is_strict else super().rows_where(node, outcome)
        if condition is None:
            raise NoExactSql(f"its call of '{node.name}'" if isinstance(node, Call) else "a column")
        return condition

    def _compare(self, operator: str, subject: Node, other: Node, outcome: bool) -> str | None:
        column = self._resolve(subject)
        if column and isinstance(other, Literal) and not other.value.is_valid:
            return _NEVER
        condition = super()._compare(operator, subject, other, outcome)
        if condition and column and types.is_floating(column[1]) and outcome and operator in (">", ">="):
            return f"{condition} AND {column[0]} <> 'NaN'"
        return condition

    def _test(self, call: Call, outcome: bool) -> str | None:
        column = self._resolve(call.operands[0])
        if column and types.is_floating(column[1]) and call.name == "is_nan":
            return f"{column[0]} {'=' if outcome else '<>'} 'NaN'"
        if call.name == "is_in" and (behavior := call.options.get("null_matching_behavior")) and behavior.as_py():
            return None  # Only the default, in which a null matches a null, is translated.
        return super()._test(call, outcome)

    def _membership(self, name: str, column_type: pa.DataType, values: pa.Array | None, outcome: bool) -> str | None:
        if values is None:
            return None
        present = [value for value in values if value.is_valid]
        texts = [self._literal(value, column_type) for value in present]
        # Arrow tells -0.0 from 0.0 in a set.
        if None in texts or (types.is_floating(column_type) and any(value.as_py() == 0 for value in present)):
            return None
        if texts:
            condition = f"{name} {'IN' if outcome else 'NOT IN'} ({', '.join(map(str, texts))})"
        else:
            condition = _NEVER if outcome else f"{name} IS NOT NULL"
        return _any([condition, f"{name} IS NULL"]) if (values.null_count > 0) == outcome else condition
