"""Avro data files, as fastavro writes them."""

import datetime
import decimal
import io
import json
import random
import zlib

import fastavro
import pyarrow as pa
import pytest
from support.file_driver import ReadError, assert_same_rows, read_file, row_type
from support.row_samples import assert_damage_is_harmless, random_table, selections


def record(name, /, **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def array(items):
    return {"type": "array", "items": items}


COLUMNS = {
    "flag": (pa.bool_(), "boolean"),
    "int": (pa.int32(), "int"),
    "long": (pa.int64(), "long"),
    "float": (pa.float32(), "float"),
    "double": (pa.float64(), "double"),
    "money": (pa.decimal128(12, 2), logical("bytes", "decimal", precision=12, scale=2)),
    "wide": (pa.decimal128(28, 9), logical("bytes", "decimal", precision=28, scale=9)),
    "day": (pa.date32(), logical("int", "date")),
    "time": (pa.timestamp("us", "UTC"), logical("long", "timestamp-micros")),
    "text": (pa.string(), "string"),
    "bytes": (pa.binary(), "bytes"),
    "list": (pa.list_(pa.list_(pa.bool_())), array([array(["null", "boolean"]), "null"])),
    "map": (pa.map_(pa.string(), pa.string()), {"type": "map", "values": ["null", "string"]}),
    "row": (
        pa.struct([("a", pa.int64()), ("b", pa.list_(pa.struct([("c", pa.string())])))]),
        record("r", a=["null", "long"], b=["null", array(["null", record("s", c=["null", "string"])])]),
    ),
}
SCHEMA = record("top", **{name: ["null", kind] for name, (_, kind) in COLUMNS.items()})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.avro"


def write(path, schema, rows, **arguments):
    with open(path, "wb") as file:
        fastavro.writer(file, schema, rows, sync_marker=bytes(range(16)), **arguments)


def write_random(path, chance, count, **arguments):
    table = random_table(chance, {name: kind for name, (kind, _) in COLUMNS.items()}, count)
    write(path, SCHEMA, table.to_pylist(maps_as_pydicts="strict"), **arguments)
    return table


def encode(kind, value):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, kind, value)
    return out.getvalue()


def write_block(path, schema, count, payload, codec="null"):
    """For what fastavro does not write."""
    metadata = {"avro.schema": json.dumps(schema).encode(), "avro.codec": codec.encode()}
    header = b"Obj\x01" + encode({"type": "map", "values": "bytes"}, metadata) + bytes(16)
    path.write_bytes(header + encode("long", count) + encode("bytes", payload) + bytes(16))


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2", "xz"])
def test_every_type_under_every_selection(path, codec):
    chance = random.Random(codec)
    table = write_random(path, chance, 2500, codec=codec, sync_interval=30000)
    assert_same_rows(read_file(path).table, table)
    for rows in selections(chance, len(table)):
        read = read_file(path, rows=rows, span=chance.choice([100, 65536]))
        assert_same_rows(read.table, table.filter(rows))


def test_snappy_and_zstandard(path):
    schema, payload = record("top", x="string"), encode("string", "abc" * 50)
    write_block(path, schema, 1, pa.compress(payload, "zstd", asbytes=True), "zstandard")
    assert read_file(path).table.to_pylist() == [{"x": "abc" * 50}]
    snappy = pa.compress(payload, "snappy", asbytes=True)
    write_block(path, schema, 1, snappy + zlib.crc32(payload).to_bytes(4, "big"), "snappy")
    assert read_file(path).table.to_pylist() == [{"x": "abc" * 50}]
    write_block(path, schema, 1, snappy + bytes(4), "snappy")
    with pytest.raises(ReadError, match="checksum"):
        read_file(path)


def test_skips_fields_and_reorders_them(path):
    table = write_random(path, random.Random(1), 500)
    inner = {"type": "ROW", "fields": [{"id": 8, "name": "new", "type": "INT"}]}
    inner["fields"].append({"id": 9, "name": "a", "type": "BIGINT"})
    read = read_file(path, as_type=row_type(row=inner, text="STRING", int="BIGINT")).table
    assert_same_rows(read.select(["text", "int"]), table.select(["text", "int"]))
    expected = [row and {"new": None, "a": row["a"]} for row in table["row"].to_pylist()]
    assert read["row"].to_pylist() == expected


def test_many_parts_and_only_the_blocks_of_selected_rows(path):
    count = 200_000
    write(path, record("top", n="long"), ({"n": n << 30} for n in range(count)), sync_interval=50000)
    assert read_file(path).table["n"].to_pylist() == [n << 30 for n in range(count)]
    read = read_file(path, rows=[row == 150_000 for row in range(count)])
    assert read.table["n"].to_pylist() == [150_000 << 30]
    assert read.bytes_read < path.stat().st_size / 8


@pytest.mark.parametrize(
    ("stored", "value", "kind", "expected"),
    [
        ("int", -5, "TINYINT", -5),
        ("int", 300, "SMALLINT", 300),
        ("float", 1.5, "DOUBLE", 1.5),
        ("null", None, "STRING", None),
        (logical("int", "time-millis"), 1500, "TIME(3)", datetime.time(0, 0, 1, 500000)),
        (logical("long", "timestamp-millis"), -1, "TIMESTAMP(0)", datetime.datetime(1969, 12, 31, 23, 59, 59)),
        (logical("long", "timestamp-millis"), 1, "TIMESTAMP(6)", datetime.datetime(1970, 1, 1, 0, 0, 0, 1000)),
        ({"type": "enum", "name": "e", "symbols": ["a", "b"]}, "b", "STRING", "b"),
        ({"type": "fixed", "name": "f", "size": 2}, b"ab", "BYTES", b"ab"),
        (
            logical("bytes", "decimal", precision=4, scale=1),
            decimal.Decimal("-1.5"),
            "DECIMAL(9, 3)",
            decimal.Decimal("-1.500"),
        ),
        (
            array(record("entry", key="int", value="int")),
            [{"key": 7, "value": 2}],
            {"type": "MULTISET", "element": "INT"},
            [(7, 2)],
        ),
    ],
)
def test_reads_as_the_table_s_type(path, stored, value, kind, expected):
    write(path, record("top", x=stored), [{"x": value}])
    assert read_file(path, as_type=row_type(x=kind)).table["x"].to_pylist() == [expected]


@pytest.mark.parametrize(
    ("stored", "value", "kind", "message"),
    [
        ("long", 1 << 40, "INT", "column 'x': a value is outside the range"),
        ("int", 300, "TINYINT", "column 'x': a value is outside the range"),
        ("string", "1", "INT", "column 'x': the file holds an Avro string"),
        (["int", "string"], 1, "INT", "column 'x': the file holds an Avro union"),
        (logical("long", "time-micros"), 1, "TIME(3)", "Avro time-micros"),
    ],
)
def test_refuses_by_name(path, stored, value, kind, message):
    write(path, record("top", x=stored), [{"x": value}])
    with pytest.raises(ReadError, match=message):
        read_file(path, as_type=row_type(x=kind))


def test_records_that_could_be_null(path):
    write(path, ["null", record("top", x="int")], [{"x": 1}, {"x": 2}])
    assert read_file(path, rows=[False, True]).table.to_pylist() == [{"x": 2}]


def test_arrays_in_runs_that_state_their_size(path):
    payload = b"".join(encode("long", n) for n in (-2, 2, 5, 6, 1, 7, 0))
    write_block(path, record("top", x=array("int")), 1, payload)
    assert read_file(path).table.to_pylist() == [{"x": [5, 6, 7]}]


@pytest.mark.parametrize(
    ("kind", "count", "payload", "message"),
    [
        ("int", 1, b"\x02\x02", "longer than its records"),
        ("int", 3, b"\x02\x02", "damaged"),
        ("long", 1, b"\xff" * 11, "damaged"),
        ("string", 1, b"\x10ab", "damaged"),
        (["null", "int"], 1, b"\x04\x02", "damaged"),
        (array("int"), 1, encode("long", 1 << 40), "damaged"),
        (array("null"), 1, encode("long", 1 << 40) + b"\0", "over_limit"),
    ],
)
def test_a_bad_block_is_an_error(path, kind, count, payload, message):
    write_block(path, record("top", x=kind), count, payload)
    with pytest.raises(ReadError, match=message):
        read_file(path)


def test_damage_never_crashes(path):
    chance = random.Random(3)
    write_random(path, chance, 100, sync_interval=2000)
    path.with_name("cut.avro").write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ReadError, match="ends inside"):
        read_file(path.with_name("cut.avro"))
    assert_damage_is_harmless(chance, path, 60)
