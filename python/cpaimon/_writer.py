"""Writing rows to a table."""

from __future__ import annotations

import _thread
import sys

from . import _native
from ._arguments import INT64_MAX, flatten, option_texts, require, text, whole_number
from ._errors import InvalidArgumentError
from ._input import arrow_parts
from ._records import CommitResult, make_schema

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Protocol

    import pyarrow as pa
    import ray.data

    class Target(Protocol):
        """What a writer needs of a `Table`, which imports this module."""

        name: str
        _handle: _native.TableHandle

        def _with_default_threads(self, threads: int) -> Target: ...


_INSERT, _OVERWRITE, _OVERWRITE_STATIC = range(3)


def _partition_text(name: str, value: object, table: _native.TableHandle) -> str:
    if value is None:
        return make_schema(_native.table_schema(table)).options.get("partition.default-name", "__DEFAULT_PARTITION__")
    if isinstance(value, bytes):
        import base64

        return base64.b64encode(value).decode()
    if isinstance(value, bool):
        return str(value).lower()
    return text(name, value.isoformat() if hasattr(value, "isoformat") else str(value))


def partition_texts(table: _native.TableHandle, partition: Mapping[str, object] | None) -> dict[str, str]:
    if partition is not None and not hasattr(partition, "items"):
        raise InvalidArgumentError("partition must be a dict of partition columns")
    return {text("a partition column", k): _partition_text(k, v, table) for k, v in (partition or {}).items()}


class _ExportedBatch:
    def __init__(self, capsules: tuple[object, object]) -> None:
        self._capsules = capsules

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._capsules


class TableWriter:
    """Gathers rows, and commits them any number of times. `Table.writer` makes one.

    When a call fails, all that was written since the last commit is dropped, and only `abort` makes the writer usable
    again. Threads may share it, and take turns.
    """

    def __init__(
        self,
        table: Target,
        commit_user: str | None = None,
        overwrite: bool = False,
        partition: Mapping[str, object] | None = None,
        options: Mapping[str, object] | None = None,
        copies: bool = True,
    ) -> None:
        if partition is not None and not (overwrite and hasattr(partition, "items")):
            raise InvalidArgumentError("partition must be a dict of partition columns, and is only for an overwrite")
        if commit_user is not None and not text("commit_user", commit_user):
            raise InvalidArgumentError("commit_user must not be empty")
        mode = _OVERWRITE_STATIC if partition is not None else _OVERWRITE if overwrite else _INSERT
        values = partition_texts(table._handle, partition)
        self._table = table
        self._settings = overwrite, None if partition is None else values, option_texts(options)
        self._is_named = commit_user is not None
        self._has_rows = False
        self._has_failed = False  # Outside the library, which keeps track of its own failures.
        self._owes_overwrite = overwrite  # A source with no batches replaces rows as one with no rows does.
        self._lock = _thread.allocate_lock()
        self._handle: _native.WriterHandle | None = _native.new_writer(
            table._handle,
            mode,
            flatten(values),
            commit_user,
            flatten(option_texts(options)),
            copies,
            _native.new_monitor(),
        )

    def _open_handle(self) -> _native.WriterHandle:
        if self._handle is None:
            raise InvalidArgumentError("the writer is closed")
        if self._has_failed:
            raise InvalidArgumentError(
                "an earlier call failed, and the rows since the last commit were dropped; "
                "abort the writer to start over"
            )
        return self._handle

    def _fail(self) -> None:
        """So that no part of a failed write can be committed, nor later rows without those before it."""
        if self._handle is not None:
            _native.abort_writer(self._handle)
        self._has_failed = True

    def _for_worker(self, threads: int) -> tuple[type[TableWriter], tuple[Any, ...]]:
        """What makes a writer whose prepared files this one can take."""
        return TableWriter, (self._table._with_default_threads(threads), None, *self._settings, False)

    def write(self, data: Any) -> None:
        """Takes what `Table.write` does. The rows stay invisible until they are committed."""
        if isinstance(data, getattr(sys.modules.get("ray.data"), "Dataset", ())):
            self.write_ray(data)
            return
        with self._lock:
            handle = self._open_handle()
            try:
                for part in arrow_parts(data, self._table._handle, handle):
                    self._has_rows = True
                    if hasattr(part, "__arrow_c_stream__"):
                        _native.write_stream(handle, part.__arrow_c_stream__(), _native.new_monitor())
                    else:
                        _native.write_batch(handle, part.__arrow_c_array__(), _native.new_monitor())
            except BaseException:
                self._fail()
                raise

    def write_ray(self, dataset: ray.data.Dataset, *, concurrency: int | None = None, **remote_arguments: Any) -> None:
        """Has Ray's workers write the dataset, as `write` does.

        Args:
            concurrency: The most tasks that run at once. Default: as many as the cluster has room for.
            remote_arguments: Options of each task, such as `num_cpus`.
        """
        require("ray.data")
        from .engines.ray_write import write_dataset

        limit = None if concurrency is None else whole_number("concurrency", concurrency, 1)
        schema = make_schema(_native.writer_schema(self._open_handle()))
        try:
            write_dataset(self, schema, dataset, limit, remote_arguments)
        except BaseException:
            with self._lock:
                self._fail()
            raise

    def commit(self, identifier: int | None = None) -> CommitResult:
        """Makes one snapshot of all that was written since the last commit.

        Args:
            identifier: Must rise from commit to commit. If the writer's `commit_user` has already committed this one
                or a greater one, the rows are dropped instead, so that a rerun is harmless.
        """
        number = INT64_MAX if identifier is None else whole_number("identifier", identifier, most=INT64_MAX - 1)
        with self._lock:
            snapshot_id, *counts = _native.commit(self._open_handle(), number, _native.new_monitor())
            self._has_rows = self._owes_overwrite = False
        return CommitResult(snapshot_id or None, *counts)  # type: ignore[arg-type]

    def abort(self) -> None:
        """Drops all that was written since the last commit, and removes its files."""
        with self._lock:
            self._has_failed = False
            _native.abort_writer(self._open_handle())
            self._has_rows = self._owes_overwrite = False

    def close(self) -> None:
        """Aborts, and frees the writer."""
        with self._lock:
            handle, self._handle = self._handle, None
            self._has_rows = self._owes_overwrite = False
            if handle is not None:
                _native.abort_writer(handle)

    def route(self, batch: pa.RecordBatch | pa.Table) -> pa.RecordBatch:
        """The `partition` directory and `bucket` of each row. The bucket is -1 unless their number is fixed."""
        pyarrow = require("pyarrow")
        if not hasattr(batch, "__arrow_c_array__"):
            rows = pyarrow.table(batch)
            batch = pyarrow.record_batch([column.combine_chunks() for column in rows.columns], schema=rows.schema)
        with self._lock:
            self._owes_overwrite = False  # The rows are for other writers.
            return pyarrow.record_batch(_ExportedBatch(_native.route(self._open_handle(), batch.__arrow_c_array__())))

    def prepare(self) -> bytes:
        """Finishes the files of the rows so far, and hands them over for another writer's `add_prepared`."""
        with self._lock:
            prepared = _native.prepare(self._open_handle(), _native.new_monitor())
            self._has_rows = self._owes_overwrite = False
        return prepared

    def add_prepared(self, prepared: bytes) -> None:
        """Takes over what a writer of the same table prepared, as if its rows were written now."""
        with self._lock:
            self._has_rows = True
            _native.add_prepared(self._open_handle(), prepared, _native.new_monitor())

    def __enter__(self) -> TableWriter:
        return self

    def __exit__(self, exception_type: object, *_: object) -> None:
        try:
            if exception_type is None and (self._has_rows or self._owes_overwrite) and not self._is_named:
                self.commit()
            elif exception_type is None and self._has_rows:
                import warnings

                # Committed with no identifier, they would be doubled when the job is run again.
                warnings.warn("the rows written after the last commit(identifier) were dropped", stacklevel=2)
        finally:
            self.close()

    def __repr__(self) -> str:
        return f"<cpaimon.TableWriter of {self._table.name}{', closed' if self._handle is None else ''}>"


def write_once(
    table: Target,
    data: Any,
    overwrite: bool,
    partition: Mapping[str, object] | None,
    options: Mapping[str, object] | None,
) -> CommitResult:
    """The caller cannot change `data` before the commit, so it is not copied."""
    with TableWriter(table, None, overwrite, partition, options, copies=False) as writer:
        writer.write(data)
        return writer.commit()
