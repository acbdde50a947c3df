from __future__ import annotations

import os
import sys

from . import _native
from ._arguments import INT64_MAX, byte_size, require, text, whole_number
from ._errors import InvalidArgumentError
from ._request import Request, import_schema, table_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from datetime import date, datetime, timedelta
    from typing import Any

    import pyarrow as pa
    from typing_extensions import Self


def _duration_text(value: float | timedelta | str) -> str:
    if isinstance(value, str):
        return text("max_staleness", value)
    seconds = value.total_seconds() if hasattr(value, "total_seconds") else value
    if isinstance(seconds, bool) or not isinstance(seconds, (int, float)) or not seconds >= 0:
        raise InvalidArgumentError(f"max_staleness must be seconds, a timedelta or text such as '1s', not {value!r}")
    return f"{int(min(seconds * 1000, INT64_MAX // 10**6))} ms"


def _as_arrow(keys: Any) -> Any:
    """An object with `__arrow_c_array__`, or None for keys that are to be taken one at a time."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(keys, (pandas.DataFrame, pandas.Series)):
        pa = require("pyarrow")
        try:
            is_frame = isinstance(keys, pandas.DataFrame)
            keys = pa.Table.from_pandas(keys, preserve_index=False) if is_frame else pa.array(keys)
        except (TypeError, ValueError, OverflowError, NotImplementedError):
            return None  # Such as a column of mixed objects.
    if hasattr(keys, "__arrow_c_array__"):
        return keys
    if hasattr(keys, "__arrow_c_stream__"):
        return require("pyarrow").chunked_array(keys).combine_chunks()
    is_numbers = hasattr(keys, "dtype") and keys.ndim == 1 and getattr(keys.dtype, "kind", "O") in "iuf"
    return require("pyarrow").array(keys) if is_numbers else None


class Lookup:
    """Finds rows by primary key, and follows the table. Threads may share it, and it goes on working after a fork.

    Attributes:
        primary_keys: The columns of a key, in order.
    """

    def __init__(self, opened: _native.OpenedLookup) -> None:
        from ._lookup_values import flat_columns, plain_key

        self._handle, key_fields, fields = opened
        self._schema: pa.Schema | None = None
        self._columns = flat_columns(fields)
        self._plain_key: Callable[[object], tuple[object, ...]] = lambda key: plain_key(key, key_fields)
        self.primary_keys = [field[0] for field in key_fields]

    @property
    def schema(self) -> pa.Schema:
        """Of the rows."""
        if self._schema is None:
            self._schema = import_schema(_native.lookup_schema(self._handle))
        return self._schema

    @property
    def snapshot_id(self) -> int | None:
        """The snapshot that gave the last answer."""
        return _native.lookup_snapshot_id(self._handle) or None

    def _import(self, batch: tuple[object, int]) -> pa.RecordBatch:
        return require("pyarrow").RecordBatch._import_from_c(batch[1], self.schema)

    def get(self, key: object) -> dict[str, Any] | None:
        """The key's row, or None. A key of several columns is a tuple in the order of `primary_keys`, or a dict."""
        row = _native.lookup_get(self._handle, key, self._columns)
        if row is NotImplemented:
            row = _native.lookup_get(self._handle, self._plain_key(key), self._columns)
        found: dict[str, Any] | None = self._import(row).to_pylist()[0] if type(row) is tuple else row
        return found

    def get_many(self, keys: Any) -> pa.Table:
        """The rows that were found, in the keys' order and all from one snapshot.

        Args:
            keys: A list of what `get` takes; or an Arrow array or table, or a data frame, with the key's columns.
        """
        if type(keys) is not list and (array := _as_arrow(keys)) is not None:
            batch = _native.lookup_get_arrow(self._handle, *array.__arrow_c_array__())
        elif isinstance(keys, (str, bytes, dict)) or not hasattr(keys, "__iter__"):
            raise InvalidArgumentError(f"keys must be a list or Arrow data, not a {type(keys).__name__}")
        else:
            keys = tuple(keys.to_dict("records") if hasattr(keys, "columns") else keys)
            batch = _native.lookup_get_many(self._handle, keys)
            if batch is NotImplemented:
                batch = _native.lookup_get_many(self._handle, tuple(map(self._plain_key, keys)))
        return require("pyarrow").Table.from_batches([self._import(batch)])

    def close(self) -> None:
        """Frees the cache, once the calls that are under way have ended."""
        _native.close_lookup(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a lookup cannot be pickled; pickle its table, and open one there with the same cache_dir")

    def __repr__(self) -> str:
        return f"<cpaimon.Lookup by {self.primary_keys!r}>"


class Lookups:
    _handle: _native.TableHandle

    def lookup(
        self,
        columns: Iterable[str] | None = None,
        *,
        cache_dir: str | os.PathLike[str] | None = None,
        cache_size: int | str | None = None,
        max_staleness: float | timedelta | str = 1.0,
        snapshot: int | None = None,
        tag: str | None = None,
        as_of: datetime | date | timedelta | str | float | None = None,
        branch: str | None = None,
        options: Mapping[str, object] | None = None,
        threads: int | None = None,
        memory_limit: int | str | None = None,
    ) -> Lookup:
        """Opens a lookup by primary key. Keep it: it caches what it reads. With a snapshot, tag or time it stays there.

        Args:
            cache_dir: A local directory, in which this user's processes share a cache that outlasts them.
                Default: the catalog's.
            cache_size: Most bytes on disk, such as "2GB". Default: the catalog's, or 10 GiB. With 0, no disk is used.
            max_staleness: How far it may be behind the table: seconds, a timedelta, or text such as "500ms".
            memory_limit: In place of the catalog's. Half of it is for the cache.
        """
        texts = table_options(options, snapshot, tag, as_of, branch)
        request = Request(columns, None, None, texts, None, False, "binary", False, ())
        if cache_dir is not None and not isinstance(cache_dir, (str, os.PathLike)):
            raise InvalidArgumentError(f"cache_dir must be a path, not {type(cache_dir).__name__}")
        directory = None if cache_dir is None else text("cache_dir", os.path.expanduser(os.fsdecode(cache_dir)))
        return Lookup(
            _native.open_lookup(
                self._handle,
                request.native(),
                None if directory is None else os.fsencode(directory),
                0 if cache_size is None else -1 if cache_size in (0, "0") else byte_size("cache_size", cache_size),
                _duration_text(max_staleness),
                0 if threads is None else whole_number("threads", threads, 1, 2**31 - 1),
                0 if memory_limit is None else byte_size("memory_limit", memory_limit),
                _native.new_monitor(),
            )
        )
