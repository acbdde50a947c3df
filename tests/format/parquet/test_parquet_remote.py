"""On an object store, the reader states each range before it reads it, and asks for little."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.file_driver import assert_same_rows, read_file
from support.storage import s3_options, serve
from support.stores import S3

__all__ = ["serve"]
ROWS = 300_000


@pytest.fixture(scope="module")
def table():
    numbers = pa.array(range(0, 2 * ROWS, 2))
    lists = pa.ListArray.from_arrays(pa.array(range(ROWS + 1), pa.int32()), numbers)
    return pa.table({"id": numbers, "word": [f"w{n % 1000}" for n in range(ROWS)], "list": lists})


@pytest.fixture(scope="module")
def content(table):
    """Its pages are so many that their indexes do not come with the footer."""
    sink = pa.BufferOutputStream()
    options = {"use_dictionary": ["word"], "compression": "none", "bloom_filter_options": {"id": {"ndv": ROWS}}}
    pq.write_table(table, sink, max_rows_per_page=100, write_page_index=True, **options)
    return sink.getvalue().to_pybytes()


@pytest.fixture
def read_remote(serve, content):
    options = s3_options(serve(S3({"f.parquet": content})))
    return lambda **arguments: read_file("s3://lake/f.parquet", options=options, **arguments)


def test_a_scan(read_remote, table):
    read = read_remote()
    assert_same_rows(read.table, table)
    assert read.unforeseen_requests == 0


@pytest.mark.parametrize("cache", [0, 1])
@pytest.mark.parametrize(
    ("condition", "rows"),
    [("id = 123456", [61728]), ("id = 123457", []), ("id < 9 AND word = 'w3'", [3]), ("word = 'w5x'", [])],
)
def test_a_lookup(read_remote, table, content, condition, rows, cache):
    read = read_remote(filter=condition, cache=cache, passes=1 + cache)
    assert_same_rows(read.table, table.take(pa.array(rows, pa.int32())))
    assert read.unforeseen_requests == 0
    assert read.bytes_read < len(content) / 4
