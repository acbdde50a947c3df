"""Parses the filter language into a tree without NOT: each negation is folded into the conditions below it."""

from __future__ import annotations

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""\s*(?:
        [xX]'(?P<hex>[0-9a-fA-F]*)'
      | '(?P<string>(?:[^']|'')*)'
      | (?P<quoted>"(?:[^"]|"")*"|`(?:[^`]|``)*`)
      | (?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<word>[^\W\d]\w*)
      | (?P<symbol><>|!=|<=|>=|[=<>(),.])
    )""",
    re.VERBOSE,
)
_PAIRS = [("=", "<>"), ("<", ">="), (">", "<="), ("in", "not in"), ("like", "not like"), ("is null", "is not null")]
_OPPOSITE = {"and": "or", "or": "and", **dict(_PAIRS), **{b: a for a, b in _PAIRS}}
_MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class FilterError(Exception):
    pass


@dataclass(frozen=True)
class Condition:
    """A test of one column. Literals are untyped: text, bytes for X'..', or None for NULL."""

    op: str
    path: tuple[str, ...]
    literals: tuple[str | bytes | None, ...] = ()


@dataclass(frozen=True)
class Junction:
    op: str  # "and" or "or". With no terms, TRUE or FALSE.
    terms: tuple[Node, ...]


Node = Condition | Junction


def parse(text: str) -> Node:
    parser = _Parser(text)
    node = parser.disjunction()
    parser.expect("end")
    return node


def columns_of(node: Node) -> list[str]:
    if isinstance(node, Condition):
        return [node.path[0]]
    return [name for term in node.terms for name in columns_of(term)]


def _negate(node: Node) -> Node:
    if isinstance(node, Condition):
        return Condition(_OPPOSITE[node.op], node.path, node.literals)
    return Junction(_OPPOSITE[node.op], tuple(map(_negate, node.terms)))


def _tokenize(text: str) -> list[tuple[str, str]]:
    tokens, at, end = [], 0, len(text.rstrip())
    while at < end:
        match = _TOKEN.match(text, at)
        if not match or not match.lastgroup:
            raise FilterError(f"cannot parse the filter at {text[at:]!r}")
        tokens.append((match.lastgroup, match[match.lastgroup]))
        at = match.end()
    return tokens + [("end", "the end")] * 2


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _tokenize(text)
        self._at = 0

    def disjunction(self) -> Node:
        terms = [self._conjunction()]
        while self._accept("or"):
            terms.append(self._conjunction())
        return Junction("or", tuple(terms)) if terms[1:] else terms[0]

    def expect(self, wanted: str) -> None:
        if not self._accept(wanted):
            raise FilterError(f"expected {wanted} in the filter, found {self._tokens[self._at][1]}")

    def _conjunction(self) -> Node:
        terms = [self._term()]
        while self._accept("and"):
            terms.append(self._term())
        return Junction("and", tuple(terms)) if terms[1:] else terms[0]

    def _term(self) -> Node:
        if self._accept("not"):
            return _negate(self._term())
        if self._accept("("):
            node = self.disjunction()
            self.expect(")")
            return node
        if not self._at_literal():
            return self._condition(self._path())
        literal = self._literal()
        if op := self._comparison():
            return Condition(_MIRRORED[op], self._path(), (literal,))
        if literal in ("true", "false"):
            return Junction("and" if literal == "true" else "or", ())
        raise FilterError(f"{literal!r} is not a condition")

    def _condition(self, path: tuple[str, ...]) -> Node:
        if op := self._comparison():
            return Condition(op, path, (self._literal(),))
        if self._accept("is"):
            op = "is not null" if self._accept("not") else "is null"
            self.expect("null")
            return Condition(op, path)
        if self._accept("not"):
            return _negate(self._condition(path))
        if self._accept("like"):
            return Condition("like", path, (self._literal(),))
        if self._accept("between"):
            low = self._literal()
            self.expect("and")
            return Junction("and", (Condition(">=", path, (low,)), Condition("<=", path, (self._literal(),))))
        if self._accept("in"):
            self.expect("(")
            literals = [self._literal()]
            while self._accept(","):
                literals.append(self._literal())
            self.expect(")")
            return Condition("in", path, tuple(literals))
        return Condition("=", path, ("true",))

    def _comparison(self) -> str | None:
        return "<>" if self._accept("!=") else next((op for op in _MIRRORED if self._accept(op)), None)

    def _path(self) -> tuple[str, ...]:
        kind, text = self._next()
        if kind not in ("word", "quoted"):
            raise FilterError(f"expected a column in the filter, found {text}")
        name = text if kind == "word" else text[1:-1].replace(text[0] * 2, text[0])
        return (name, *self._path()) if self._accept(".") else (name,)

    def _at_literal(self) -> bool:
        typed = self._peek() in ("date", "time", "timestamp") and self._peek(1) == "string"
        return typed or self._peek() in ("string", "number", "hex", "true", "false", "null")

    def _literal(self) -> str | bytes | None:
        if not self._at_literal():
            raise FilterError(f"expected a literal in the filter, found {self._tokens[self._at][1]}")
        kind, text = self._next()
        if kind == "hex":
            return bytes.fromhex(text)
        if kind != "word":
            return text.replace("''", "'")
        if text.lower() in ("true", "false"):
            return text.lower()
        return None if text.lower() == "null" else self._literal()

    def _peek(self, ahead: int = 0) -> str:
        """A keyword or symbol as itself, and any other token as its kind."""
        kind, text = self._tokens[self._at + ahead]
        if kind == "word" and text.lower() in ("string", "number", "hex", "end"):
            return kind
        return text.lower() if kind in ("word", "symbol") else kind

    def _accept(self, wanted: str) -> bool:
        found = self._peek() == wanted
        self._at += found
        return found

    def _next(self) -> tuple[str, str]:
        self._at += 1
        return self._tokens[self._at - 1]
