"""Decodes Parquet's binary variant encoding, in which one value has many spellings."""

from __future__ import annotations

import itertools
import struct
from decimal import Context, Decimal
from typing import Any

_CONSTANTS = {0: None, 1: True, 2: False}
_INTEGER_SIZES = {3: 1, 4: 2, 5: 4, 6: 8}
_DECIMAL_SIZES = {8: 4, 9: 8, 10: 16}
_FLOAT_FORMATS = {7: "<d", 14: "<f"}
_TAGGED_INTEGERS = {
    11: ("date", 4),
    12: ("timestamp", 8),
    13: ("timestamp_ntz", 8),
    17: ("time", 8),
    18: ("timestamp_nanos", 8),
    19: ("timestamp_ntz_nanos", 8),
    20: ("uuid", 16),
}
_BINARY, _STRING = 15, 16
_WIDE = Context(prec=40)


def decode(metadata: bytes, value: bytes) -> Any:
    """The value as JSON. Scalars that JSON lacks become {"$type": value}."""
    size = (metadata[0] >> 6) + 1
    count = _unsigned(metadata, 1, size)
    offsets = _unsigned_list(metadata, 1 + size, size, count + 1)
    text = metadata[1 + size * (count + 2) :]
    return _value(value, 0, [text[start:end].decode() for start, end in itertools.pairwise(offsets)])


def _value(data: bytes, at: int, keys: list[str]) -> Any:
    basic, header = data[at] & 3, data[at] >> 2
    at += 1
    if basic == 0:
        return _primitive(data, at, header)
    if basic == 1:
        return data[at : at + header].decode()
    is_object = basic == 2
    count_size = 4 if header & (16 if is_object else 4) else 1
    id_size = (header >> 2 & 3) + 1 if is_object else 0
    offset_size = (header & 3) + 1
    count = _unsigned(data, at, count_size)
    ids_at = at + count_size
    offsets_at = ids_at + count * id_size
    values_at = offsets_at + (count + 1) * offset_size
    items = [_value(data, values_at + offset, keys) for offset in _unsigned_list(data, offsets_at, offset_size, count)]
    if not is_object:
        return items
    return dict(zip((keys[id_] for id_ in _unsigned_list(data, ids_at, id_size, count)), items))


def _primitive(data: bytes, at: int, code: int) -> Any:
    if code in _CONSTANTS:
        return _CONSTANTS[code]
    if code in _INTEGER_SIZES:
        return _signed(data, at, _INTEGER_SIZES[code])
    if code in _DECIMAL_SIZES:
        # Integers and decimals of equal value are the same variant.
        number = Decimal(_signed(data, at + 1, _DECIMAL_SIZES[code])).scaleb(-data[at], _WIDE)
        return int(number) if number == int(number) else {"$decimal": f"{number.normalize(_WIDE):f}"}
    if code in _FLOAT_FORMATS:
        return {"$float": repr(struct.unpack_from(_FLOAT_FORMATS[code], data, at)[0])}
    if code in _TAGGED_INTEGERS:
        name, size = _TAGGED_INTEGERS[code]
        return {f"${name}": _signed(data, at, size)}
    if code in (_BINARY, _STRING):
        body = data[at + 4 : at + 4 + _unsigned(data, at, 4)]
        return body.decode() if code == _STRING else {"$binary": body.hex()}
    raise ValueError(f"unknown variant type {code}")


def _unsigned(data: bytes, at: int, size: int) -> int:
    return int.from_bytes(data[at : at + size], "little")


def _signed(data: bytes, at: int, size: int) -> int:
    return int.from_bytes(data[at : at + size], "little", signed=True)


def _unsigned_list(data: bytes, at: int, size: int, count: int) -> list[int]:
    return [_unsigned(data, at + i * size, size) for i in range(count)]
