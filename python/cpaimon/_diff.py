from __future__ import annotations

from . import _native
from ._arguments import require, text, whole_number
from ._request import Request, import_batches, import_schema, limit_batches, table_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Literal

    import pyarrow as pa
    import pyarrow.compute as pc


def _state_text(name: str, state: int | str) -> str:
    return text(name, state) if isinstance(state, str) else f"snapshot:{whole_number(name, state)}"


def _read(
    table: _native.TableHandle, start: int | str, end: int | str, request: Request
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    require("pyarrow")
    states = _state_text("start", start), _state_text("end", end)

    def open_native(request: Request) -> _native.Reader:
        return _native.read_diff(table, *states, request.native(), _native.new_monitor())

    if request.expression is None and not request.variants_as_json:
        reader = open_native(request)
        schema = import_schema(_native.reader_schema(reader))
        return schema, import_batches(reader, schema)

    from ._postprocess import open_postprocessed

    reader, postprocessor = open_postprocessed(request, open_native, _native.reader_schema)
    batches = map(postprocessor.apply, import_batches(reader, postprocessor.read_schema))
    return postprocessor.schema, limit_batches(filter(len, batches), request.limit)


class Comparison:
    _handle: _native.TableHandle

    def diff(
        self,
        start: int | str,
        end: int | str,
        columns: Iterable[str] | None = None,
        filter: str | pc.Expression | None = None,
        limit: int | None = None,
        options: Mapping[str, object] | None = None,
        *,
        branch: str | None = None,
        variants: Literal["binary", "json"] = "binary",
    ) -> pa.Table:
        """The changes that lead from one state to another, with the column `_row_kind`.

        That is "-D" for a row that is gone and "+I" for a new one. A primary key whose row changed gives "-U" and then
        "+U". Whole rows are compared; the other arguments, which are those of `scan`, apply to the differences.

        Args:
            start: A snapshot's id, a tag, "latest", "earliest", or 0 for the empty table.
            end: The same. It may be the earlier of the two.
        """
        texts = table_options(options, None, None, None, branch)
        request = Request(columns, filter, limit, texts, None, False, variants, False, ())
        schema, batches = _read(self._handle, start, end, request)
        return require("pyarrow").Table.from_batches(list(batches), schema)

    def diff_reader(
        self,
        start: int | str,
        end: int | str,
        columns: Iterable[str] | None = None,
        filter: str | pc.Expression | None = None,
        limit: int | None = None,
        options: Mapping[str, object] | None = None,
        *,
        branch: str | None = None,
        variants: Literal["binary", "json"] = "binary",
        batch_rows: int | None = None,
    ) -> pa.RecordBatchReader:
        """The same as `diff`, a batch at a time, with bounded memory."""
        texts = table_options(options, None, None, None, branch)
        request = Request(columns, filter, limit, texts, batch_rows, False, variants, False, ())
        return require("pyarrow").RecordBatchReader.from_batches(*_read(self._handle, start, end, request))
