"""The ORC reader, on files that pyarrow writes and on Java's."""

import datetime
import decimal
import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import orc
from support.file_driver import ReadError, assert_same_rows, read_file, row_type
from support.paths import WAREHOUSE
from support.row_samples import assert_damage_is_harmless, random_table, selections

TYPES = {
    "flag": pa.bool_(),
    "tiny": pa.int8(),
    "small": pa.int16(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "money": pa.decimal128(12, 2),
    "wide": pa.decimal128(38, 9),
    "day": pa.date32(),
    "time": pa.timestamp("ns"),
    "instant": pa.timestamp("ns", "UTC"),
    "text": pa.string(),
    "bytes": pa.binary(),
    "list": pa.list_(pa.list_(pa.int32())),
    "map": pa.map_(pa.string(), pa.string()),
    "row": pa.struct([("a", pa.bool_()), ("b", pa.struct([("c", pa.list_(pa.float64()))]))]),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.orc"


@pytest.mark.parametrize(
    ("compression", "version", "dictionary", "stride"),
    [
        ("uncompressed", "0.12", 0, 1000),
        ("uncompressed", "0.11", 1, 333),
        ("zstd", "0.12", 1, 1000),
        ("zlib", "0.11", 0, 1001),
        ("snappy", "0.12", 1, 10000),
        ("lz4", "0.12", 0, 77),
    ],
)
def test_every_type_under_every_selection(path, compression, version, dictionary, stride):
    chance = random.Random(f"{compression} {version}")
    table = random_table(chance, TYPES, 9000)
    orc.write_table(
        table,
        path,
        compression=compression,
        file_version=version,
        dictionary_key_size_threshold=dictionary,
        row_index_stride=stride,
        batch_size=5000,
        stripe_size=chance.choice([1, 1 << 26]),
    )
    for simd in (None, "scalar"):
        assert_same_rows(read_file(path, simd=simd).table, table)
    for rows in selections(chance, len(table)):
        read = read_file(path, rows=rows, span=chance.choice([100, 4099, 65536]))
        assert_same_rows(read.table, table.filter(rows))


@pytest.mark.parametrize("compression", ["uncompressed", "zstd"])
def test_one_row_takes_few_chunks(path, compression):
    chance = random.Random(1)
    table = pa.table({"text": [chance.randbytes(40).hex() for _ in range(60000)]})
    orc.write_table(table, path, compression=compression, row_index_stride=1000)
    read = read_file(path, rows=[row == 41234 for row in range(len(table))])
    assert_same_rows(read.table, table.slice(41234, 1))
    assert read.bytes_read < path.stat().st_size / 8


def test_skips_far_in_structs_without_nulls(path):
    rows = [{"r": {"n": n, "list": [{"text": str(n)}] * (n % 3)}} for n in range(9000)]
    orc.write_table(pa.Table.from_pylist(rows), path, row_index_stride=10000)
    assert read_file(path, rows=[n % 4499 == 1 for n in range(9000)]).table.to_pylist() == rows[1::4499]


def test_a_cache_keeps_the_dictionary_and_the_index(path):
    chance = random.Random(2)
    words = [chance.randbytes(40).hex() for _ in range(5000)]
    table = pa.table({"text": words * 4})
    orc.write_table(table, path, dictionary_key_size_threshold=1)
    rows = [row == 15001 for row in range(len(table))]
    read = read_file(path, rows=rows, cache=1, passes=2)
    assert read.table["text"].to_pylist() == [words[1]]
    assert read.bytes_read < read_file(path, rows=rows).bytes_read / 10


def sorted_table():
    numbers = range(4000)
    start = datetime.datetime(2024, 1, 1)
    return pa.table(
        {
            "n": pa.array(numbers, pa.int32()),
            "flag": [n >= 3000 for n in numbers],
            "real": [n / 4 for n in numbers],
            "money": pa.array([decimal.Decimal(n) / 100 for n in numbers], pa.decimal128(9, 2)),
            "text": [f"t{n:04}" for n in numbers],
            "day": pa.array(numbers, pa.int32()).cast(pa.date32()),
            "time": [start + datetime.timedelta(minutes=n) for n in numbers],
            "gaps": [None if 1000 <= n < 2000 else n for n in numbers],
            "row": [{"x": -n} for n in numbers],
        }
    )


@pytest.mark.parametrize(
    ("sql", "kept", "count"),
    [
        ("n = 1500", [[1000, 2000]], 1),
        ("n < 0", [], 0),
        ("n < 10 OR n > 3990", [[0, 1000], [3000, 4000]], 19),
        ("n >= 1000 AND text < 't2000'", [[1000, 2000]], 1000),
        ("flag", [[3000, 4000]], 1000),
        ("real >= 750", [[3000, 4000]], 1000),
        ("money = 25.01", [[2000, 3000]], 1),
        ("text LIKE 't21%'", [[2000, 3000]], 100),
        ("day <= DATE '1970-01-03'", [[0, 1000]], 3),
        ("time = '2024-01-02 00:00:00'", [[1000, 2000]], 1),
        ("gaps IS NULL", [[1000, 2000]], 1000),
        ("gaps IS NOT NULL", [[0, 1000], [2000, 4000]], 3000),
        ('"row".x = -2500', [[2000, 3000]], 1),
    ],
)
def test_prunes_by_statistics(path, sql, kept, count):
    orc.write_table(sorted_table(), path, row_index_stride=1000)
    read = read_file(path, filter=sql)
    assert (read.kept, len(read.table)) == (kept, count)


@pytest.mark.parametrize("sql", ["n = 1202", "text = 'some text 1202'", "real = 601"])
def test_prunes_by_bloom_filters(path, sql):
    numbers = [n * 4 % 3999 for n in range(3999)]
    texts = [f"some text {n}" for n in numbers]
    table = pa.table({"n": numbers, "text": texts, "real": [n / 2 for n in numbers]})
    orc.write_table(table, path, row_index_stride=1000, bloom_filter_columns=[1, 2, 3], bloom_filter_fpp=0.001)
    read = read_file(path, filter=sql)
    assert read.table["n"].to_pylist() == [1202]
    assert read.kept_rows <= 1000


def test_a_nan_hides_no_row_from_a_filter(path):
    orc.write_table(pa.table({"x": [1.0, 2.0, float("nan"), -5.0]}), path, row_index_stride=2)
    assert len(read_file(path, filter="x > 100").table) == 1
    assert read_file(path, filter="x < 0").table["x"].to_pylist() == [-5.0]


@pytest.mark.parametrize("dictionary", [0, 1])
def test_matches_strings(path, dictionary):
    table = random_table(random.Random(5), {"text": pa.string()}, 5000)
    table = pa.concat_tables([table, pa.table({"text": ["7", None]})])
    orc.write_table(table, path, dictionary_key_size_threshold=dictionary)
    text = pc.field("text")
    read = read_file(path, filter="text LIKE '%7' OR text IS NULL", span=999)
    assert_same_rows(read.table, table.filter(pc.ends_with(text, "7") | text.is_null()))
    assert_same_rows(read_file(path, filter="text <> '7'").table, table.filter(text != "7"))


D = decimal.Decimal


@pytest.mark.parametrize(
    ("stored", "kind", "expected"),
    [
        (pa.array([-1, None], pa.int8()), "BIGINT", [-1, None]),
        (pa.array([7, 1 << 40]), "INT", [7, None]),
        (pa.array([0, 5]), "BOOLEAN", [False, True]),
        (pa.array([True]), "STRING", ["TRUE"]),
        (pa.array([12345]), "VARCHAR(3)", ["123"]),
        (pa.array([12, 1000]), "DECIMAL(5, 2)", [D("12.00"), None]),
        (pa.array([1.5], pa.float32()), "DOUBLE", [1.5]),
        (pa.array([D("1.25"), D("-1.25")]), "DECIMAL(3, 1)", [D("1.3"), D("-1.3")]),
        (pa.array([D("1.25")]), "DECIMAL(20, 4)", [D("1.2500")]),
        (pa.array([D("1.50")]), "STRING", ["1.5"]),
        (pa.array([D("-1.75")]), "INT", [-1]),
        (pa.array(["héllo", "a  ", None]), "CHAR(3)", ["hél", "a", None]),
        (pa.array(["héllo", "a  "]), "VARCHAR(2)", ["hé", "a "]),
        (pa.array([-1_500_000], pa.timestamp("us")), "DATE", [datetime.date(1969, 12, 31)]),
        (pa.array([1], pa.date32()), "TIMESTAMP(3)", [datetime.datetime(1970, 1, 2)]),
        (
            pa.array([-1_500_000], pa.timestamp("us")),
            "TIMESTAMP(0)",
            [datetime.datetime(1969, 12, 31, 23, 59, 58)],
        ),
        (pa.array([{"a": 1, "b": 2}]), row_type(c="INT", b="INT"), [{"c": None, "b": 2}]),
    ],
)
def test_converts_as_java_does(path, stored, kind, expected):
    orc.write_table(pa.table({"x": stored}), path)
    as_type = {"type": "ROW", "fields": [{"id": 9, "name": "x", "type": kind}]}
    assert read_file(path, as_type=as_type).table["x"].to_pylist() == expected


def test_cut_strings_are_pruned_as_they_are_read(path):
    orc.write_table(pa.table({"x": ["abc", "abd"]}), path, bloom_filter_columns=[1])
    assert len(read_file(path, as_type=row_type(x="VARCHAR(2)"), filter="x = 'ab'").table) == 2


def test_names_the_column_that_it_cannot_convert(path):
    orc.write_table(pa.table({"x": [b"1"]}), path)
    with pytest.raises(ReadError, match=r"unsupported: column 'x'.*cannot be read as INT"):
        read_file(path, as_type=row_type(x="INT"))


def test_a_timestamp_beyond_its_unit_is_an_error(path):
    orc.write_table(pa.table({"x": [datetime.datetime(9999, 1, 1)]}), path)
    assert len(read_file(path, as_type=row_type(x="TIMESTAMP(6)")).table) == 1
    with pytest.raises(ReadError, match=r"column 'x'.*outside the range"):
        read_file(path, as_type=row_type(x="TIMESTAMP(9)"))


def test_columns_of_old_hive_go_by_position(path):
    orc.write_table(pa.table({"_col0": [1, 2], "_col1": ["a", "b"]}), path)
    read = read_file(path, as_type=row_type(id="BIGINT", name="STRING"), filter="id = 2")
    assert read.table.to_pylist() == [{"id": 2, "name": "b"}]


def test_refuses_hive_acid_files(path):
    names = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"]
    orc.write_table(pa.table({**{name: [0] for name in names}, "row": [{"id": 1}]}), path)
    with pytest.raises(ReadError, match="Hive ACID"):
        read_file(path, as_type=row_type(id="BIGINT"))


@pytest.mark.parametrize("table", ["codec_lzo", "codec_none", "integer_runs", "stripes"])
def test_seeks_in_files_that_java_wrote(table):
    path = min((WAREHOUSE / "orc.db" / table).glob("bucket-0/*.orc"))
    whole = read_file(path).table
    assert_same_rows(whole, orc.read_table(path))
    for rows in selections(random.Random(table), len(whole)):
        assert_same_rows(read_file(path, rows=rows).table, whole.filter(rows))


def test_a_file_cut_short_is_an_error(path):
    orc.write_table(sorted_table(), path)
    whole = path.read_bytes()
    for size in (0, 3, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(ReadError, match="corrupt"):
            read_file(path)


def test_damage_never_crashes(path):
    chance = random.Random(3)
    table = random_table(chance, TYPES, 60)
    orc.write_table(table, path, row_index_stride=20, dictionary_key_size_threshold=0.5)
    assert_damage_is_harmless(chance, path, 100, rows=[row >= 45 or row < 9 for row in range(60)])
