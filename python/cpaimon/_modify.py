"""Deleting and updating the rows that match a filter."""

from __future__ import annotations

from . import _native
from ._arguments import flatten, option_texts, text
from ._errors import InvalidArgumentError
from ._records import ModifyResult, make_schema
from ._request import Request, import_schema

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    import pyarrow.compute as pc


class Modification:
    _handle: _native.TableHandle

    def delete(
        self, filter: str | pc.Expression, *, dry_run: bool = False, options: Mapping[str, object] | None = None
    ) -> ModifyResult:
        """Deletes the rows that match, in one commit. The filter "true" matches every row.

        `options` are table options for this call alone, as for a writer.
        """
        return self._modify({}, filter, dry_run, options)

    def update(
        self,
        values: Mapping[str, object],
        filter: str | pc.Expression,
        *,
        dry_run: bool = False,
        options: Mapping[str, object] | None = None,
    ) -> ModifyResult:
        """Sets columns of the rows that match, in one commit. `values` are converted as a written row's are."""
        from ._rows_as_json import values_as_json

        if not hasattr(values, "items") or not values:
            raise InvalidArgumentError("values must be a dict of at least one column and its new value")
        named = {text("a column's name", name): value for name, value in values.items()}
        fields = make_schema(_native.table_schema(self._handle)).fields
        return self._modify(values_as_json(named, fields), filter, dry_run, options)

    def _modify(
        self, values: dict[str, str], filter: str | pc.Expression, dry_run: bool, options: Mapping[str, object] | None
    ) -> ModifyResult:
        given = option_texts(options)
        snapshot_id, rows, partitions = _native.modify(
            self._handle, flatten(values), self._as_sql(filter, given), dry_run, flatten(given), _native.new_monitor()
        )
        return ModifyResult(snapshot_id or None, None if rows < 0 else rows, partitions)

    def _as_sql(self, filter: str | pc.Expression, options: dict[str, str]) -> str:
        branch = {key: value for key, value in options.items() if key == "branch"}
        request = Request(None, filter, None, branch, None, False, "binary", False, ())
        if request.expression is None:
            return request.sql or ""
        from ._postprocess import exact_condition

        scan = _native.new_scan(self._handle, request.native(), _native.new_monitor())
        return exact_condition(request.expression, import_schema(_native.scan_arrow_schema(scan)))
