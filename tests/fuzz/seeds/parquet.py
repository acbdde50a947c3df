import itertools
import random

import pyarrow as pa
import pyarrow.parquet as pq
from support.random_columns import random_table

from seeds import data_files

COLUMNS = [
    (pa.bool_(), "RLE"),
    (pa.int16(), "DELTA_BINARY_PACKED"),
    (pa.timestamp("us"), "DELTA_BINARY_PACKED"),
    (pa.float64(), "BYTE_STREAM_SPLIT"),
    (pa.string(), "DELTA_LENGTH_BYTE_ARRAY"),
    (pa.string(), "DELTA_BYTE_ARRAY"),
    (pa.decimal128(25, 2), "DELTA_BYTE_ARRAY"),
    (pa.list_(pa.list_(pa.int64())), "PLAIN"),
    (pa.map_(pa.string(), pa.struct({"on": pa.bool_(), "text": pa.string()})), "PLAIN"),
]


def unguarded_files():
    """Paimon's pages are compressed and have checksums, which few mutations get past."""
    rng = random.Random(1)
    for (kind, encoding), version, form in itertools.product(COLUMNS, ["1.0", "2.0"], ["own", "PLAIN", None]):
        sink = pa.BufferOutputStream()
        pq.write_table(
            random_table(rng, pa.schema({"c": kind}), 60),
            sink,
            compression="none",
            data_page_version=version,
            use_dictionary=form is None,
            column_encoding=encoding if form == "own" else form,
            max_rows_per_page=25,
            write_page_index=rng.random() < 0.5,
            store_schema=False,
        )
        yield sink.getvalue().to_pybytes()


def inputs():
    yield from unguarded_files()
    for schema, path in data_files("*.parquet"):
        yield path.read_bytes()
        yield schema + b"\0" + path.read_bytes()
