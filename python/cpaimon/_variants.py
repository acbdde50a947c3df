"""Replacing each VARIANT, however deeply it is nested, with its JSON text."""

from __future__ import annotations

import pyarrow as pa
from pyarrow import types

from . import _native

_EXTENSION = "arrow.parquet.variant"


def _is_variant(field: pa.Field) -> bool:
    """pyarrow leaves the name of an extension that it does not know in the metadata."""
    marked = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return _EXTENSION in (marked, getattr(field.type, "extension_name", None))


def field_as_json(field: pa.Field) -> pa.Field:
    type = field.type
    if _is_variant(field):
        return pa.field(field.name, pa.string(), field.nullable)
    if types.is_struct(type):
        return field.with_type(pa.struct(map(field_as_json, type)))
    if types.is_map(type):
        return field.with_type(pa.map_(field_as_json(type.key_field), field_as_json(type.item_field)))
    if types.is_list(type):
        return field.with_type(pa.list_(field_as_json(type.value_field)))
    return field


def values_as_json(values: pa.Array, field: pa.Field) -> pa.Array:
    type, wanted = field.type, field_as_json(field).type
    if wanted == type:
        return values
    if _is_variant(field):
        rows = getattr(values, "storage", values).to_pylist()
        return pa.array([row and _native.variant_json(row["metadata"], row["value"]) for row in rows], wanted)
    if types.is_struct(type):
        # Flattening passes a row's null down, so no placeholder is read as a variant.
        children = [values_as_json(child, child_field) for child, child_field in zip(values.flatten(), type)]
        nulls = values.is_null() if values.null_count else None  # A map's entries may not even have a bitmap.
        return pa.StructArray.from_arrays(children, fields=list(wanted), mask=nulls)
    entries = values_as_json(values.values, type.field(0))
    return pa.Array.from_buffers(wanted, len(values), values.buffers()[:2], offset=values.offset, children=[entries])
