"""A lookup's keys as the native module takes them, and its values as pyarrow's `to_pylist` gives them."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

from ._arguments import require
from ._errors import InvalidArgumentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ._native import LookupColumn, LookupField

# The numbers of `cpaimon_kind`.
_STRINGS, _BINARIES, _NESTED = (7, 8), (9, 10), range(16, 22)
_DECIMAL, _DATE, _TIME, _TIMESTAMP, _TIMESTAMP_LTZ = range(11, 16)
_NUMBERS = (*range(1, 7), _DECIMAL)


def _plain_value(value: Any, field: LookupField) -> object:
    """Text stands for a value that has no native form, but only in a column of that value's kind."""
    name, kind, *_ = field
    if hasattr(value, "as_py"):
        value = value.as_py()
    type_name = type(value).__name__
    if type_name in ("NaTType", "NAType") or (type_name == "datetime64" and str(value) == "NaT"):
        return None
    if type_name == "datetime64" and kind in (_DATE, _TIMESTAMP, _TIMESTAMP_LTZ):
        return str(value.astype("datetime64[s]") if value == value.astype("datetime64[s]") else value)
    if hasattr(value, "dtype") and value.dtype.kind in "biuf" and value.shape == ():
        value = value.item()
    if isinstance(value, (bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InvalidArgumentError(f"a key for the column {name!r} is not valid Unicode") from None
    if value is None or isinstance(value, (bool, float, str, bytes)):
        return value
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return int(value)
    if isinstance(value, (int, Decimal)) and kind in _NUMBERS:
        number = Decimal(value)
        return str(number) if number.is_finite() else float("nan" if number.is_nan() else number)
    if isinstance(value, date) and kind in (_DATE, _TIMESTAMP, _TIMESTAMP_LTZ):
        # Old offsets have seconds, which a timestamp's text cannot.
        if isinstance(value, datetime) and (offset := value.utcoffset()) and offset.seconds % 60 != 0:
            value = value.astimezone(timezone.utc)
        return value.isoformat()
    if isinstance(value, time) and kind == _TIME:
        return value.isoformat()
    if isinstance(value, UUID) and kind in _STRINGS + _BINARIES:
        return str(value) if kind in _STRINGS else value.bytes
    raise InvalidArgumentError(f"the key column {name!r} does not take a value of the type {type_name}")


def plain_key(key: Any, fields: Sequence[LookupField]) -> tuple[object, ...]:
    names = [field[0] for field in fields]
    if hasattr(key, "keys"):
        if missing := [name for name in names if name not in key]:
            raise InvalidArgumentError(f"the key lacks the column {missing[0]!r}")
        values = [key[name] for name in names]
    else:
        is_sequence = isinstance(key, (tuple, list)) or (hasattr(key, "dtype") and key.ndim == 1)
        values = list(key) if is_sequence else [key]
    if len(values) != len(names):
        have = f"{len(names)} column{'s' * (len(names) != 1)} ({', '.join(names)})"
        given = "1 value was" if len(values) == 1 else f"{len(values)} values were"
        raise InvalidArgumentError(f"the primary key has {have}, but {given} given")
    return tuple(map(_plain_value, values, fields))


def _converter(kind: int, precision: int, scale: int) -> Callable[[int], object] | None:
    if kind == _DECIMAL:
        return lambda unscaled: Decimal(f"{unscaled}E{-scale}")
    if kind == _DATE:
        first_day = date(1970, 1, 1)
        return lambda days: first_day + timedelta(days)
    if kind == _TIME:
        return lambda millis: (datetime.min + timedelta(0, 0, 0, millis)).time()
    if kind not in (_TIMESTAMP, _TIMESTAMP_LTZ):
        return None
    if precision > 6:
        pa = require("pyarrow")
        nanos = pa.timestamp("ns", "UTC" if kind == _TIMESTAMP_LTZ else None)
        return lambda ticks: pa.scalar(ticks, nanos).as_py()
    epoch = datetime(1970, 1, 1, tzinfo=timezone.utc if kind == _TIMESTAMP_LTZ else None)
    tick = timedelta(microseconds=1 if precision > 3 else 1000 if precision > 0 else 10**6)
    return lambda ticks: epoch + tick * ticks


def flat_columns(fields: Sequence[LookupField]) -> tuple[LookupColumn, ...] | None:
    """None if a column is nested, so that rows must go through pyarrow."""
    if any(kind in _NESTED for _, kind, _, _ in fields):
        return None
    return tuple((name, kind, _converter(kind, precision, scale)) for name, kind, precision, scale in fields)
