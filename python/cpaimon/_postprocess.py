"""What pyarrow does to each batch after the library: applying an expression, and VARIANT as JSON."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from ._errors import BadValueError, InvalidArgumentError, NotFoundError, UnsupportedError
from ._request import Request, import_schema
from ._variants import field_as_json, values_as_json
from .filters import from_arrow, sql
from .filters.exact import NoExactSql, exact_sql
from .filters.implied import implied_sql
from .filters.tree import columns_in

Handle = TypeVar("Handle")

# The library may refuse SQL that only narrows a read, as when a literal does not fit its column.
REFUSALS = (InvalidArgumentError, NotFoundError, UnsupportedError)
_STREAM_COLUMNS = ("_row_kind", "_snapshot_id")


class Postprocessor:
    """Turns batches of the schema `read` into the result.

    `read` has plain strings, since pyarrow cannot filter views. Its `filter_only` columns are dropped after filtering.
    """

    def __init__(self, request: Request, read: pa.Schema, filter_only: list[str], result: pa.Schema) -> None:
        self.read_schema = read
        self._expression = request.expression
        self._kept = [index for index, name in enumerate(read.names) if name not in filter_only]
        self._variants_as_json = request.variants_as_json
        self.schema = pa.schema(map(field_as_json, result)) if request.variants_as_json else result

    def apply(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if self._expression is not None:
            batch = matching_rows(batch, self._expression)
        batch = batch.select(self._kept)
        if batch.schema == self.schema:
            return batch
        columns = batch.columns
        if self._variants_as_json:
            columns = list(map(values_as_json, columns, batch.schema))
        return pa.RecordBatch.from_arrays(list(map(_converted, columns, self.schema.types)), schema=self.schema)


def _converted(values: pa.Array, type: pa.DataType) -> pa.Array:
    if values.type == type:
        return values
    return values.dictionary_encode() if pa.types.is_dictionary(type) else values.cast(type)


def matching_rows(batch: pa.RecordBatch, expression: pc.Expression) -> pa.RecordBatch:
    try:
        matches = pa.Table.from_batches([batch]).filter(expression)
    except pa.ArrowException as error:
        raise (BadValueError if batch.num_rows else InvalidArgumentError)(f"in the filter: {error}") from error
    return matches.combine_chunks().to_batches()[0] if matches.num_rows else batch.slice(0, 0)


def with_condition(request: Request, condition: str) -> Request:
    known = request.narrowing
    return request.replace(narrowing=condition if known is None else sql.join("AND", [known, condition]))


def _check(expression: pc.Expression, names: list[str], schema: pa.Schema) -> None:
    known = set(schema.names)
    for name in names:
        if name not in known:
            hint = "".join(f"; did you mean '{near}'?" for near in get_close_matches(name, schema.names, 1))
            raise NotFoundError(f"the filter names the column '{name}', which does not exist{hint}")
    matching_rows(pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema), expression)


def exact_condition(expression: pc.Expression, schema: pa.Schema) -> str:
    """The expression as SQL, for the library to apply by itself."""
    tree = from_arrow.parse(expression)
    _check(expression, [] if tree is None else columns_in(tree), schema)
    try:
        if tree is None:
            raise NoExactSql("one of its parts")
        return exact_sql(tree, schema)
    except NoExactSql as part:
        raise UnsupportedError(f"the filter must be SQL text here, since {part} has no exact form in SQL") from None
    except RecursionError:
        raise UnsupportedError("the filter is nested too deeply") from None


def open_postprocessed(
    request: Request, open_native: Callable[[Request], Handle], schema_of: Callable[[Handle], object]
) -> tuple[Handle, Postprocessor]:
    """Opens a scan or a stream that also reads the columns that postprocessing needs."""
    plain = request.with_plain_strings()
    handle, filter_only = _open_plain(plain, open_native, schema_of)
    read = import_schema(schema_of(handle))
    if request.string_views or request.dictionary:
        result = import_schema(schema_of(open_native(request)))
    else:
        result = pa.schema(field for field in read if field.name not in filter_only)
    return handle, Postprocessor(request, read, filter_only, result)


def _open_plain(
    request: Request, open_native: Callable[[Request], Handle], schema_of: Callable[[Handle], object]
) -> tuple[Handle, list[str]]:
    if request.expression is None:
        return open_native(request), []

    tree = from_arrow.parse(request.expression)
    if tree is None:
        needed = import_schema(schema_of(open_native(request.replace(columns=None)))).names
    else:
        needed = columns_in(tree)
    native, filter_only = request.replace(limit=None), []
    if request.columns is not None:
        given = {*request.columns, *_STREAM_COLUMNS}
        if not given.issuperset(needed):  # The caller's names may be in another letter case.
            given.update(import_schema(schema_of(open_native(native))).names)
        filter_only = [name for name in needed if name not in given]
        native = native.replace(columns=(*request.columns, *filter_only))
    handle = open_native(native)
    schema = import_schema(schema_of(handle))
    _check(request.expression, needed, schema)

    condition = implied_sql(tree, pa.schema(field for field in schema if field.name not in _STREAM_COLUMNS))
    if condition is not None:
        with suppress(*REFUSALS):
            handle = open_native(with_condition(native, condition))
    return handle, filter_only
