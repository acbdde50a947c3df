from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from .._errors import InvalidArgumentError
from ..filters import sql


@dataclass(frozen=True)
class Predicate:
    sql: str


def _combine(operator: str, predicates: Iterable[Predicate]) -> Predicate | None:
    conditions = [predicate.sql for predicate in predicates]
    if len(conditions) <= 1:
        return Predicate(conditions[0]) if conditions else None
    return Predicate(sql.join(operator, conditions))


class PredicateBuilder:
    """`paths` gives the column, or the field of a ROW, that each name stands for."""

    def __init__(self, paths: dict[str, list[str]]) -> None:
        self._paths = paths

    def equal(self, field: str, literal: object) -> Predicate:
        return self._test(field, "= {}", literal)

    def not_equal(self, field: str, literal: object) -> Predicate:
        return self._test(field, "<> {}", literal)

    def less_than(self, field: str, literal: object) -> Predicate:
        return self._test(field, "< {}", literal)

    def less_or_equal(self, field: str, literal: object) -> Predicate:
        return self._test(field, "<= {}", literal)

    def greater_than(self, field: str, literal: object) -> Predicate:
        return self._test(field, "> {}", literal)

    def greater_or_equal(self, field: str, literal: object) -> Predicate:
        return self._test(field, ">= {}", literal)

    def is_null(self, field: str) -> Predicate:
        return self._test(field, "IS NULL")

    def is_not_null(self, field: str) -> Predicate:
        return self._test(field, "IS NOT NULL")

    def between(self, field: str, included_lower_bound: object, included_upper_bound: object) -> Predicate:
        return self._test(field, "BETWEEN {} AND {}", included_lower_bound, included_upper_bound)

    def not_between(self, field: str, included_lower_bound: object, included_upper_bound: object) -> Predicate:
        return self._test(field, "NOT BETWEEN {} AND {}", included_lower_bound, included_upper_bound)

    def is_in(self, field: str, literals: Iterable[object]) -> Predicate:
        # SQL has no empty list, but nothing equals NULL either.
        return Predicate(f"{self._column(field)} IN ({', '.join(map(sql.literal, literals)) or 'NULL'})")

    def is_not_in(self, field: str, literals: Iterable[object]) -> Predicate:
        listed = ", ".join(map(sql.literal, literals))
        return Predicate(f"{self._column(field)} NOT IN ({listed})") if listed else self.is_not_null(field)

    def like(self, field: str, pattern_literal: str) -> Predicate:
        return Predicate(sql.like(self._column(field), pattern_literal))

    def startswith(self, field: str, pattern_literal: str) -> Predicate:
        return self.like(field, f"{sql.like_escaped(pattern_literal)}%")

    def endswith(self, field: str, pattern_literal: str) -> Predicate:
        return self.like(field, f"%{sql.like_escaped(pattern_literal)}")

    def contains(self, field: str, pattern_literal: str) -> Predicate:
        return self.like(field, f"%{sql.like_escaped(pattern_literal)}%")

    @staticmethod
    def and_predicates(predicates: Iterable[Predicate]) -> Predicate | None:
        return _combine("AND", predicates)

    @staticmethod
    def or_predicates(predicates: Iterable[Predicate]) -> Predicate | None:
        return _combine("OR", predicates)

    def _column(self, field: str) -> str:
        if field not in self._paths:
            raise InvalidArgumentError(f"there is no field '{field}' among {list(self._paths)}")
        return sql.column(self._paths[field])

    def _test(self, field: str, form: str, *literals: object) -> Predicate:
        return Predicate(f"{self._column(field)} {form.format(*map(sql.literal, literals))}")
