"""Each file of the Parquet corpus reads as pyarrow reads it, or is refused by name."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.file_driver import ReadError, assert_same_rows, read_file, row_type
from support.paths import CORPUS

FOLDER = CORPUS / "parquet"

# No Paimon type holds these.
REFUSED = {
    "byte_stream_split_extended.gzip.parquet": "FLOAT16",
    "float16_nonzeros_and_nans.parquet": "FLOAT16",
    "float16_zeros_and_nans.parquet": "FLOAT16",
    "floating_orders_nan_count.parquet": "FLOAT16",
}
# pyarrow refuses the first, and overflows on the second. Each has a test of its own.
BEYOND_PYARROW = {"incorrect_map_schema.parquet", "int96_from_spark.parquet"}
READABLE = sorted({path.name for path in FOLDER.glob("*.parquet")} - {*REFUSED, *BEYOND_PYARROW})


def test_the_corpus_is_there():
    assert len(READABLE) > 50


@pytest.mark.parametrize("name", READABLE)
def test_reads_as_pyarrow_does(name):
    expected = pq.read_table(FOLDER / name)
    assert_same_rows(read_file(FOLDER / name).table, expected)
    rng = random.Random(name)
    for density in (0.02, 0.5):
        rows = pa.array([rng.random() < density for _ in range(len(expected))], pa.bool_())
        selected = read_file(FOLDER / name, rows=rows.to_pylist(), span=777)
        assert_same_rows(selected.table, expected.filter(rows))


@pytest.mark.parametrize("name", REFUSED)
def test_refuses_by_name(name):
    with pytest.raises(ReadError, match=f"unsupported: .*{REFUSED[name]}"):
        read_file(FOLDER / name)


def test_reads_the_columns_beside_a_refused_one():
    path = FOLDER / "byte_stream_split_extended.gzip.parquet"
    types = {"float": "FLOAT", "double": "DOUBLE", "int32": "INT", "int64": "BIGINT"}
    types |= {"flba5": "BYTES", "decimal": "DECIMAL(7, 3)"}
    columns = {f"{name}_byte_stream_split": kind for name, kind in types.items()}
    actual = read_file(path, as_type=row_type(**columns)).table
    assert_same_rows(actual, pq.read_table(path, columns=list(columns)))


def test_reads_a_map_whose_keys_are_optional():
    table = read_file(FOLDER / "incorrect_map_schema.parquet").table
    assert table.to_pylist() == [{"my_map": [("parent", "another"), ("name", "report")]}]


def test_reads_int96_beyond_the_range_of_nanoseconds():
    path = FOLDER / "int96_from_spark.parquet"
    column = read_file(path, as_type=row_type(a="TIMESTAMP(6)"), rows=[1] * 5).table["a"]
    assert column.cast(pa.int64()).to_pylist() == [
        1704141296123456,
        1704070800000000,
        253402225200000000,
        1735599600000000,
        None,
    ]
    with pytest.raises(ReadError, match="bad_value: column 'a': a timestamp is out of the range"):
        read_file(path, as_type=row_type(a="TIMESTAMP(9)"))


@pytest.mark.parametrize(
    "name",
    ["data_index_bloom_encoding_stats.parquet", "data_index_bloom_encoding_with_length.parquet"],
)
def test_bloom_filters_rule_out_only_what_is_absent(name):
    for value in pq.read_table(FOLDER / name)["String"].to_pylist():
        assert len(read_file(FOLDER / name, filter=f"String = '{value}'").table) == 1
    assert read_file(FOLDER / name, filter="String = 'not there'").kept == []
