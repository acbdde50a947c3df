"""Whatever its encodings and pages, a file gives the selected rows that pyarrow wrote."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.file_driver import assert_same_rows, read_file, row_type
from support.random_columns import random_rows, random_table

SCALARS = {
    "flag": pa.bool_(),
    "tiny": pa.int8(),
    "small": pa.int16(),
    "int": pa.int32(),
    "big": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "text": pa.string(),
    "bytes": pa.binary(),
    "fixed": pa.binary(5),
    "decimal9": pa.decimal128(9, 2),
    "decimal18": pa.decimal128(18, 4),
    "decimal38": pa.decimal128(38, 10),
    "date": pa.date32(),
    "time": pa.time32("ms"),
    "micros": pa.timestamp("us", "UTC"),
}
FLAT = pa.schema(
    [pa.field(name, kind) for name, kind in SCALARS.items()]
    + [pa.field(f"required_{name}", kind, nullable=False) for name, kind in SCALARS.items()]
)
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string())), ("on", pa.bool_())])
NESTED = pa.schema(
    {
        "list": pa.list_(pa.int64()),
        "strict": pa.list_(pa.field("element", pa.string(), nullable=False)),
        "cube": pa.list_(pa.list_(pa.list_(pa.decimal128(20, 1)))),
        "map": pa.map_(pa.string(), POINT),
        "row": pa.struct([("inner", POINT), ("n", pa.float64())]),
    }
)
ENCODINGS = {
    "plain": {"use_dictionary": False},
    "dictionary": {},
    "fallback": {"dictionary_pagesize_limit": 200},
    "delta": {
        "use_dictionary": False,
        "column_encoding": {
            prefix + name: encoding
            for prefix in ("", "required_")
            for encoding, names in {
                "RLE": ["flag"],
                "DELTA_BINARY_PACKED": ["tiny", "int", "big", "micros"],
                "BYTE_STREAM_SPLIT": ["small", "float", "double", "decimal38"],
                "DELTA_BYTE_ARRAY": ["text", "fixed"],
                "DELTA_LENGTH_BYTE_ARRAY": ["bytes"],
            }.items()
            for name in names
        },
    },
}
CODECS = ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]
LEVELS = ["scalar", "avx2", None]


def check_random_file(path, seed, schema, **options):
    rng = random.Random(seed)
    table = random_table(rng, schema, 3000)
    pq.write_table(
        table,
        path,
        data_page_version=rng.choice(["1.0", "2.0"]),
        max_rows_per_page=rng.choice([7, 500, 20000]),
        row_group_size=rng.choice([1100, 10000]),
        write_page_index=rng.random() < 0.5,
        write_page_checksum=rng.random() < 0.5,
        store_decimal_as_integer=rng.random() < 0.5,
        **options,
    )
    for simd in LEVELS:
        assert_same_rows(read_file(path, simd=simd).table, table)
        rows = random_rows(rng, len(table))
        selected = read_file(path, rows=rows, span=rng.choice([61, 1500, 65536]), simd=simd)
        assert_same_rows(selected.table, table.filter(rows))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_flat_columns(tmp_path, encoding, seed):
    options = ENCODINGS[encoding] | {"compression": ["none", "zstd", "snappy"][seed % 3]}
    check_random_file(tmp_path / "f.parquet", f"{encoding} {seed}", FLAT, **options)


@pytest.mark.parametrize("seed", range(12))
def test_nested_columns(tmp_path, seed):
    options = {"compression": CODECS[seed % len(CODECS)], "use_dictionary": seed % 4 < 2}
    check_random_file(tmp_path / "f.parquet", seed, NESTED, **options)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_plain_pages_with_few_nulls_or_none(tmp_path, version):
    """Both kinds have so few bytes of levels that they are decompressed into the vector."""
    table = pa.table({"n": pa.array([None if n % 250 == 170 else n for n in range(3000)], pa.int32())})
    options = {"use_dictionary": False, "max_rows_per_page": 100, "data_page_version": version}
    pq.write_table(table, tmp_path / "f.parquet", **options)
    assert_same_rows(read_file(tmp_path / "f.parquet", span=730).table, table)


def test_a_file_with_no_rows(tmp_path):
    pq.write_table(NESTED.empty_table(), tmp_path / "f.parquet")
    assert_same_rows(read_file(tmp_path / "f.parquet").table, NESTED.empty_table())


def test_finds_columns_among_many(tmp_path):
    pq.write_table(pa.table({f"c{i}": [i] for i in range(200)}), tmp_path / "f.parquet")
    wanted = row_type(c199="BIGINT", c0="BIGINT", c77="BIGINT")
    table = read_file(tmp_path / "f.parquet", as_type=wanted).table
    assert table.to_pylist() == [{"c199": 199, "c0": 0, "c77": 77}]


def test_a_small_file_takes_one_read(tmp_path):
    pq.write_table(random_table(random.Random(1), FLAT, 50), tmp_path / "f.parquet")
    read = read_file(tmp_path / "f.parquet")
    assert read.bytes_read == (tmp_path / "f.parquet").stat().st_size
    assert read.requests == 2  # The other looks up its size.


@pytest.fixture(scope="module")
def hundred_pages(tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "f.parquet"
    numbers = pa.array(range(400_000))
    lists = pa.ListArray.from_arrays(pa.array(range(400_001), pa.int32()), numbers)
    row = pa.StructArray.from_arrays([numbers, numbers], ["a", "b"])
    options = {"use_dictionary": False, "compression": "none", "write_page_index": True}
    pq.write_table(pa.table({"id": numbers, "list": lists, "row": row}), path, max_rows_per_page=4000, **options)
    return path


def test_pages_with_no_selected_row_are_not_read(hundred_pages):
    read = read_file(hundred_pages, rows=[0] * 250_000 + [1])
    assert read.table.to_pylist() == [{"id": 250_000, "list": [250_000], "row": {"a": 250_000, "b": 250_000}}]
    assert read.bytes_read < hundred_pages.stat().st_size / 50


def test_a_warm_lookup_reads_one_page_of_each_leaf(hundred_pages):
    read = read_file(hundred_pages, filter="id = 250000", cache=1, passes=2)
    assert read.table["list"].to_pylist() == [[250_000]]
    size_and_footer, filter_column, leaves = 2, 1, 4
    assert read.requests == size_and_footer + filter_column + leaves


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_lookups_in_pages_that_are_decompressed_in_part(tmp_path, version):
    """In `skewed` the bytes lie at a page's start, so that the first guess falls short."""
    numbers = range(60_000)
    texts = {
        "even": [None if n % 9 == 0 else f"{n:020}" for n in numbers],
        "skewed": ["x" * 100 if n % 30_000 < 4000 else "" for n in numbers],
    }
    table = pa.table({"id": numbers, **texts})
    options = {"use_dictionary": False, "compression": "zstd", "write_page_index": True}
    pq.write_table(table, tmp_path / "f.parquet", max_rows_per_page=30_000, data_page_version=version, **options)
    for wanted in ([3500, 3600, 29_999], [33_500], [30_000, 46_000, 59_999]):
        read = read_file(tmp_path / "f.parquet", rows=[n in wanted for n in numbers], cache=1, span=1000)
        assert_same_rows(read.table, table.take(wanted))
    read = read_file(tmp_path / "f.parquet", filter="id = 41000", cache=1, passes=2)
    assert_same_rows(read.table, table.take([41_000]))


def test_a_pruned_row_reads_only_its_leaves(hundred_pages):
    read = read_file(hundred_pages, as_type=row_type(row=row_type(b="BIGINT")))
    assert read.table["row"][7].as_py() == {"b": 7}
    assert read.bytes_read < hundred_pages.stat().st_size * 0.3
