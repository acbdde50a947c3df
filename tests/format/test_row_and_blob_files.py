"""Paimon's own row and blob formats. The conformance suite has files that Java wrote."""

import datetime
import decimal
import random
import struct

import pytest
from support.file_driver import ReadError, read_file, row_type
from support.paimon_files import (
    PLACEHOLDER,
    blob_container,
    blob_file,
    row_file,
    sized,
    varint,
    with_nulls,
)
from support.row_samples import assert_damage_is_harmless, selections


def int32(number):
    return struct.pack("<i", number)


ROW_COLUMNS = {
    "flag": ("BOOLEAN", b"\1", True),
    "small": ("SMALLINT", struct.pack("<h", -2), -2),
    "float": ("FLOAT", struct.pack("<f", 1.5), 1.5),
    "double": ("DOUBLE", struct.pack("<d", -2.5), -2.5),
    "money": ("DECIMAL(9, 2)", struct.pack("<q", -125), decimal.Decimal("-1.25")),
    "wide": ("DECIMAL(30, 1)", sized(b"\xff\x00"), decimal.Decimal("-25.6")),
    "second": ("TIMESTAMP(0)", struct.pack("<q", 2000), datetime.datetime(1970, 1, 1, 0, 0, 2)),
    "time": (
        "TIMESTAMP(6)",
        struct.pack("<q", -1) + varint(5000),
        datetime.datetime(1969, 12, 31, 23, 59, 59, 999005),
    ),
    "text": ("STRING", sized("é".encode()), "é"),
    "blob": ("BLOB", sized(b"\0"), b"\0"),
    "list": ({"type": "ARRAY", "element": "INT"}, b"\2" + with_nulls(None, int32(7)), [None, 7]),
    "vector": ({"type": "VECTOR", "element": "INT", "length": 1}, b"\1" + int32(3), [3]),
    "map": (
        {"type": "MAP", "key": "STRING", "value": "INT"},
        b"\1" + with_nulls(sized(b"k")) + b"\1" + with_nulls(None),
        [("k", None)],
    ),
    "row": (
        {"type": "ROW", "fields": [{"id": 99, "name": "x", "type": "INT"}]},
        with_nulls(int32(4)),
        {"x": 4},
    ),
    "variant": (
        "VARIANT",
        sized(b"\x04") + sized(b"\1\0\0"),
        {"metadata": b"\1\0\0", "value": b"\x04"},
    ),
}


def test_row_files_hold_every_type(tmp_path):
    path = tmp_path / "f.row"
    kinds, stored, values = zip(*ROW_COLUMNS.values(), strict=True)
    as_type = row_type(**dict(zip(ROW_COLUMNS, kinds, strict=True)))
    path.write_bytes(row_file([[with_nulls(*stored), with_nulls(*[None] * len(stored))]]))
    rows = read_file(path, as_type=as_type).table.to_pylist()
    assert [tuple(row.values()) for row in rows] == [values, (None,) * len(values)]
    assert_damage_is_harmless(random.Random(1), path, 40, as_type=as_type)


def test_row_files_take_selections(tmp_path):
    path = tmp_path / "f.row"
    count = 70000
    blocks = [[with_nulls(int32(n)) for n in range(at, at + 1000)] for at in range(0, count, 1000)]
    path.write_bytes(row_file(blocks))
    for rows in selections(random.Random(2), count):
        read = read_file(path, as_type=row_type(n="INT"), rows=rows)
        assert read.table["n"].to_pylist() == [n for n in range(count) if rows[n]]
    assert read.bytes_read < path.stat().st_size / 20


def test_a_row_file_of_another_schema_is_an_error(tmp_path):
    path = tmp_path / "f.row"
    path.write_bytes(row_file([[with_nulls(int32(1), int32(2))]]))
    with pytest.raises(ReadError, match="other columns than its schema"):
        read_file(path, as_type=row_type(n="INT"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "f.blob"


def test_only_selected_blobs_are_read(path):
    blobs = [bytes([n]) * 400_000 for n in range(50)] + [None, PLACEHOLDER, b""]
    path.write_bytes(blob_file(blobs))
    whole = read_file(path, as_type=row_type(b="BLOB")).table
    assert whole["b"].to_pylist() == [*blobs[:50], None, None, b""]
    read = read_file(path, as_type=row_type(b="BLOB"), rows=[n in (7, 50) for n in range(53)])
    assert read.table["b"].to_pylist() == [blobs[7], None]
    assert read.bytes_read < 401_000


def test_arrays_and_maps_of_blobs(path):
    path.write_bytes(blob_file([blob_container(b"BCBA", [b"ab", None, b""]), None]))
    read = read_file(path, as_type=row_type(b={"type": "ARRAY", "element": "BLOB"}))
    assert read.table["b"].to_pylist() == [[b"ab", None, b""], None]

    maps = row_type(b={"type": "MAP", "key": "INT", "value": "BLOB"})
    path.write_bytes(blob_file([blob_container(b"BCBM", [int32(-1), int32(2)], [None, b"x"])]))
    assert read_file(path, as_type=maps).table["b"].to_pylist() == [[(-1, None), (2, b"x")]]
    path.write_bytes(blob_file([blob_container(b"BCBM", [b"short"], [b"x"])]))
    with pytest.raises(ReadError, match="column 'b': a record of the blob file is damaged"):
        read_file(path, as_type=maps)


def test_every_damaged_byte_of_a_blob_file_is_an_error(path):
    whole = blob_file([b"first", b"second"])
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        with pytest.raises(ReadError):
            read_file(path, as_type=row_type(b="BLOB"))
