"""Rows of Python values as JSON Lines, which the library then reads by the table's types, as it does a file."""

from __future__ import annotations

import enum
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timezone
from decimal import Decimal
from json.encoder import encode_basestring_ascii as quote
from typing import Any
from uuid import UUID

from . import _native
from ._errors import BadValueError, InvalidArgumentError
from ._records import Field

_BINARY_KINDS = ("BINARY", "VARBINARY", "BYTES", "BLOB", "GEOMETRY", "GEOGRAPHY")
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class _Misfit(Exception):
    pass


def _folded(name: str) -> str:
    return name.strip().lower().replace(" ", "_").replace("-", "_")


class _Encoder:
    """Writes the values of one type. The library checks them, so this only refuses what JSON would disguise."""

    def __init__(self, type: str, children: list[Field]) -> None:
        self.kind = re.split(r"\W", type)[0]
        self.is_binary = self.kind in _BINARY_KINDS
        self.names = [child.name for child in children]
        self.children = [_Encoder(child.type, child.children) for child in children]
        self.members: dict[object, tuple[str, _Encoder]] = {}

    def member(self, name: object) -> tuple[str, _Encoder]:
        """A field's label in JSON, and its encoder."""
        if not isinstance(name, str):
            raise _Misfit(f"a name must be a str, not {name!r}")
        if self.kind != "ROW":
            return quote(name) + ":", self
        alike = [i for i, known in enumerate(self.names) if known == name]
        alike = alike or [i for i, known in enumerate(self.names) if _folded(known) == _folded(name)]
        self.members[name] = quote(name) + ":", self.children[alike[0]] if alike else _Encoder("STRING", [])
        return self.members[name]

    def encode(self, value: Any) -> str:
        if value is None:
            return "null"
        kind = type(value)
        if kind is int:
            return str(value) if value.bit_length() < 4096 else "1e9999"
        if kind is str:
            return self.encode_bytes(value.encode(errors="surrogateescape")) if self.is_binary else quote(value)
        if kind is float:
            text = repr(value)
            # Without an exponent, a VARIANT would take it for a decimal.
            return _NOT_FINITE.get(text) or (text + "e0" if self.kind == "VARIANT" and "e" not in text else text)
        if kind is bool:
            return "true" if value else "false"
        if kind.__name__ in ("NAType", "NaTType"):
            return "null"
        if isinstance(value, (date, time)):
            if isinstance(value, datetime) and value.utcoffset() is not None:
                value = value.astimezone(timezone.utc)
            return self.encode_text(value.isoformat())
        if isinstance(value, Decimal):
            return str(value) if value.is_finite() else self.encode(float("nan" if value.is_nan() else value))
        if isinstance(value, (bytes, bytearray, memoryview)):
            return self.encode_bytes(bytes(value))
        if isinstance(value, Mapping):
            return self.encode_mapping(value)
        if isinstance(value, (list, tuple, set, frozenset)):
            return self.encode_items(value)
        return self.encode(self.plain(value))

    def plain(self, value: Any) -> object:
        """The built-in value that a subclass, or a scalar or array of NumPy or Arrow, stands for."""
        if isinstance(value, enum.Enum):
            return value.value
        if isinstance(value, UUID):
            return value.bytes if self.is_binary else str(value)
        if getattr(getattr(value, "dtype", None), "kind", None) == "M":  # `tolist` makes nanoseconds a number.
            return list(value) if value.ndim > 0 else None if str(value) == "NaT" else str(value.astype(_finest(value)))
        if getattr(getattr(value, "dtype", None), "kind", None) != "m":
            for method in ("as_py", "tolist"):
                if hasattr(value, method) and type(plain := getattr(value, method)()) is not type(value):
                    return plain
            for builtin in (int, float, str):
                if isinstance(value, builtin):
                    return builtin.__new__(builtin, value)  # type: ignore[type-var]
        raise _Misfit(f"Paimon has no type for a {type(value).__name__}")

    def encode_text(self, text: str) -> str:
        if self.is_binary:
            raise _Misfit(f"{text} does not fit {self.kind}")
        return quote(text)

    def encode_bytes(self, value: bytes) -> str:
        if self.is_binary:
            return f'"{b64encode(value).decode()}"'
        if self.kind not in ("CHAR", "VARCHAR", "STRING"):
            raise _Misfit(f"bytes do not fit {self.kind}")
        try:
            return quote(value.decode())
        except UnicodeDecodeError:
            raise _Misfit("the text is not valid UTF-8") from None

    def encode_mapping(self, value: Mapping[Any, Any]) -> str:
        if self.kind in ("MAP", "MULTISET"):
            return self.encode_items(value.items())
        if self.kind == "VARIANT" and value.keys() == {"metadata", "value"} and type(value["value"]) is bytes:
            return _native.variant_json(value["metadata"], value["value"])  # As a read gives it.
        parts = []
        for name, item in value.items():
            label, encoder = self.members.get(name) or self.member(name)
            try:
                parts.append(label + encoder.encode(item))
            except _Misfit as misfit:
                raise _Misfit(*misfit.args, name) from None
        return "{" + ",".join(parts) + "}"

    def encode_items(self, items: Any) -> str:
        if self.kind == "ROW" and isinstance(items, tuple) and len(items) == len(self.names):
            return self.encode_mapping(dict(zip(getattr(items, "_fields", self.names), items)))
        if self.kind in ("MAP", "MULTISET"):
            keys, values = self.children[0], self.children[1] if self.kind == "MAP" else _Encoder("INT", [])
            pairs = [(item.get("key"), item.get("value")) if isinstance(item, Mapping) else item for item in items]
            if not all(isinstance(pair, (tuple, list)) and len(pair) == 2 for pair in pairs):
                raise _Misfit(f"a {self.kind} is a dict, or a list of pairs")
            return "[" + ",".join(f"[{keys.encode(key)},{values.encode(value)}]" for key, value in pairs) + "]"
        element = self.children[0] if self.kind in ("ARRAY", "VECTOR") else self
        return "[" + ",".join(map(element.encode, items)) + "]"


def _finest(moment: Any) -> str:
    """NumPy prints a coarse unit in short, such as 2024-01."""
    return "datetime64[ns]" if moment.dtype.name.endswith("[ns]") else "datetime64[us]"


def rows_as_json(rows: Iterable[object], fields: list[Field]) -> bytes:
    encoder = _Encoder("ROW", fields)
    lines = []
    for number, row in enumerate(rows, 1):
        if type(row) is not dict and not isinstance(row, Mapping):
            raise InvalidArgumentError(f"row {number} must be a dict, not a {type(row).__name__}")
        try:
            lines.append(encoder.encode_mapping(row))
        except _Misfit as misfit:
            reason, *path = misfit.args
            column = f", column '{'.'.join(reversed(path))}'" if path else ""
            raise BadValueError(f"row {number}{column}: {reason}") from None
    return "\n".join(lines).encode()


def values_as_json(values: Mapping[str, object], fields: list[Field]) -> dict[str, str]:
    """A document for each column."""
    row = _Encoder("ROW", fields)
    documents = {}
    for name, value in values.items():
        try:
            documents[name] = row.member(name)[1].encode(value)
        except _Misfit as misfit:
            reason, *path = misfit.args
            raise BadValueError(f"column '{'.'.join([name, *reversed(path)])}': {reason}") from None
    return documents
