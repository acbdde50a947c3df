"""Shredded variants and maps come back whole."""

import datetime
import json
import struct
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conformance.lib.harness.variant import decode
from support.file_driver import ReadError, read_file, row_type

KEYS = b"\x01\x03\x00\x01\x02\x03bac"  # b, a and c, in that order.
NULL, TRUE, SEVEN = b"\x00", b"\x04", b"\x0c\x07"
C_IS_SEVEN = b"\x02\x01\x02\x00\x02" + SEVEN


def level(typed):
    return pa.struct([("typed_value", typed), ("value", pa.binary())])


def variants(typed, rows):
    kind = pa.struct([*level(typed), ("metadata", pa.binary())])
    return pa.array([row and {"metadata": KEYS} | row for row in rows], kind)


def read_column(tmp_path, column, kind, metadata=None, **arguments):
    schema = pa.schema([("n", pa.int64()), pa.field("c", column.type, metadata=metadata)])
    pq.write_table(pa.table([range(len(column)), column], schema), tmp_path / "f.parquet")
    table = read_file(tmp_path / "f.parquet", as_type=row_type(n="BIGINT", c=kind), **arguments).table
    assert table["n"].to_pylist() == list(range(len(column)))
    return table["c"].to_pylist()


def meaning(variant):
    return variant and decode(variant["metadata"], variant["value"])


@pytest.mark.parametrize(
    ("typed", "value", "encoded"),
    [
        (pa.bool_(), True, TRUE),
        (pa.int64(), 7, SEVEN),
        (pa.int64(), -(2**40), b"\x18" + struct.pack("<q", -(2**40))),
        (pa.int32(), 300, b"\x10\x2c\x01"),
        (pa.float32(), 1.5, b"\x38" + struct.pack("<f", 1.5)),
        (pa.float64(), 1.5, b"\x1c" + struct.pack("<d", 1.5)),
        (pa.decimal128(30, 2), Decimal("-1.5"), b"\x20\x02" + struct.pack("<i", -150)),
        (pa.decimal128(30, 0), Decimal(10**20), b"\x28\x00" + (10**20).to_bytes(16, "little")),
        (pa.date32(), datetime.date(1970, 1, 3), b"\x2c\x02\0\0\0"),
        (pa.timestamp("ms", "UTC"), 2, b"\x30" + struct.pack("<q", 2000)),
        (pa.timestamp("us"), 2, b"\x34" + struct.pack("<q", 2)),
        (pa.string(), "hi", b"\x09hi"),
        (pa.string(), "x" * 64, b"\x40\x40\0\0\0" + b"x" * 64),
        (pa.binary(), b"hi", b"\x3c\x02\0\0\0hi"),
    ],
)
def test_shredded_scalars(tmp_path, typed, value, encoded):
    column = variants(typed, [{"typed_value": value}, {"value": NULL}, None])
    assert read_column(tmp_path, column, "VARIANT") == [
        {"metadata": KEYS, "value": encoded},
        {"metadata": KEYS, "value": NULL},
        None,
    ]


def test_an_object_joins_its_shredded_and_other_fields(tmp_path):
    typed = pa.struct([("b", level(pa.int32())), ("a", level(pa.bool_()))])
    both = {"b": {"value": NULL}, "a": {"typed_value": True}}
    rows = [{"typed_value": both, "value": C_IS_SEVEN}, {"typed_value": {"b": {}, "a": {}}}]
    full, empty = read_column(tmp_path, variants(typed, rows), "VARIANT")
    assert full["value"] == b"\x02\x03\x01\x00\x02\x00\x01\x02\x04" + TRUE + NULL + SEVEN
    assert empty["value"] == b"\x02\x00\x00"


def test_large_arrays_within_a_list(tmp_path):
    elements = [{"typed_value": 1000 + n} for n in range(300)]
    inner = variants(pa.list_(level(pa.int32())), [{"typed_value": elements}, None, {"value": TRUE}])
    column = pa.ListArray.from_arrays([0, 2, 2, 3], inner, mask=pa.array([False, True, False]))
    rows = read_column(tmp_path, column, {"type": "ARRAY", "element": "VARIANT"}, span=2)
    numbers = [decode(KEYS, b"\x10" + struct.pack("<h", 1000 + n)) for n in range(300)]
    assert [meaning(each) for each in rows[0]] == [numbers, None]
    assert rows[1:] == [None, [{"metadata": KEYS, "value": TRUE}]]


@pytest.mark.parametrize(
    "row",
    [
        {"value": None},
        {"value": b"\x18\x01"},
        {"typed_value": {"c": {"typed_value": 1}}, "value": SEVEN},
        {"typed_value": {"c": {"typed_value": 1}}, "value": C_IS_SEVEN},
        {"typed_value": {"c": {"typed_value": 1}}, "metadata": b"\x01\x05"},
    ],
)
def test_a_malformed_variant(tmp_path, row):
    with pytest.raises(ReadError, match="corrupt: column 'c': a variant is malformed"):
        read_column(tmp_path, variants(pa.struct([("c", level(pa.int32()))]), [row]), "VARIANT")


MAP = {"type": "MAP", "key": "STRING", "value": "STRING"}


def shredded_maps():
    kind = {
        "__field_mapping": pa.list_(pa.int32()),
        "__col_0": pa.string(),
        "__col_1": pa.string(),
        "__overflow": pa.map_(pa.int32(), pa.string()),
    }
    rows = [([1, 0], "p", None, [(5, "q")]), None, ([-1, -1], None, None, None), ([-1, 5], None, "r", [])]
    return pa.array(rows, pa.struct(kind))


def map_metadata(compression, version=1):
    keys = json.dumps({"a": 0, "é": 1, "far": 5}, ensure_ascii=False).encode()
    stored = keys if compression == "none" else pa.compress(keys, compression, asbytes=True)
    if compression == "lz4_raw":
        stored = struct.pack("<ii", len(stored), len(keys)) + stored
    properties = {
        "version": version,
        "num-columns": 2,
        "field-dict": stored.decode("latin-1"),
        "field-dict-compression": compression.removesuffix("_raw"),
        "field-dict-original-size": len(keys),
    }
    named = {f"paimon.map.shared-shredding.{key}": str(value) for key, value in properties.items()}
    return named | {"paimon.map.storage-layout": "shared-shredding"}


@pytest.mark.parametrize("compression", ["none", "zstd", "lz4_raw"])
def test_a_shredded_map(tmp_path, compression):
    rows = read_column(tmp_path, shredded_maps(), MAP, map_metadata(compression), span=3)
    assert rows == [[("é", "p"), ("a", None), ("far", "q")], None, [], [("far", "r")]]


def test_a_later_version_of_map_shredding_is_refused(tmp_path):
    with pytest.raises(ReadError, match="unsupported: column 'c': version 2 of map shredding"):
        read_column(tmp_path, shredded_maps(), MAP, map_metadata("none", version=2))
