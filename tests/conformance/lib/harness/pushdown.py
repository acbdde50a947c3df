"""Translates a filter to the predicate tree that Paimon's own readers take.

A leaf is {"op", "column", "values"} and a junction {"op", "terms"}. What Paimon cannot express is left out, so
the predicate may keep more rows than the filter but never fewer.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

from .datatypes import FLOATS, INTEGER_BITS, TIMESTAMPS, Field, Type
from .evaluator import resolve
from .literals import parse_literal
from .sql import Condition, Junction, Node

Predicate = dict[str, Any] | None


def translate(node: Node, fields: Sequence[Field], skip: Collection[str] = ()) -> tuple[Predicate, bool]:
    """The predicate (None keeps every row), and whether it is exact. `skip` names types to leave out."""
    if not isinstance(node, Junction):
        type_ = resolve(node.path, fields)[1]
        leaf = _leaf(node, type_) if len(node.path) == 1 and type_.kind not in skip else None
        return leaf, leaf is not None
    parts = [translate(term, fields, skip) for term in node.terms]
    terms = [predicate for predicate, _ in parts if predicate]
    if not terms or (node.op == "or" and len(terms) < len(parts)):
        return None, False
    return {"op": node.op, "terms": terms}, all(exact for _, exact in parts)


def _leaf(condition: Condition, type_: Type) -> Predicate:
    op = condition.op
    if type_.children or type_.kind in ("VARIANT", "BLOB") or op == "not like":
        return None
    values = [parse_literal(text, type_) for text in condition.literals if text is not None]
    if None in condition.literals and not (op == "in" and values):
        return None
    if not all(_fits(value, type_) for value in values):
        return None
    if op == "like":
        if not re.fullmatch(r"[^%_]+%", values[0]):
            return None
        op, values = "starts with", [values[0][:-1]]
    if type_.kind in FLOATS and 0.0 in values:
        op, values = _with_both_zeros(op, values)
    return {"op": op, "column": condition.path[0], "values": values}


def _with_both_zeros(op: str, values: list[Any]) -> tuple[str, list[Any]]:
    """Java orders -0.0 before 0.0, while a filter holds them equal."""
    if op in ("<", ">="):
        return op, [-0.0]
    if op in (">", "<="):
        return op, [0.0]
    return "in" if op in ("=", "in") else "not in", [value for value in values if value != 0.0] + [-0.0, 0.0]


def _fits(value: Any, type_: Type) -> bool:
    if isinstance(value, Decimal):
        return False
    if bits := INTEGER_BITS.get(type_.kind):
        return bool(-(2 ** (bits - 1)) <= value < 2 ** (bits - 1))
    if type_.kind == "DECIMAL":
        whole, _, fraction = value.lstrip("-0").partition(".")
        return len(whole) <= type_.precision - type_.scale and len(fraction.rstrip("0")) <= type_.scale
    return type_.kind not in TIMESTAMPS or value % 10 ** (9 - type_.precision) == 0
