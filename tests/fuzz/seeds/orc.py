import io
import random

import pyarrow as pa
from pyarrow import orc
from support.row_samples import random_table

from seeds import data_files

TYPES = [pa.bool_(), pa.int8(), pa.int64(), pa.decimal128(20, 2), pa.timestamp("ns"), pa.string()]
TYPES += [pa.list_(pa.struct([("a", pa.string())])), pa.map_(pa.string(), pa.date32())]


def uncompressed():
    """A change to one of these reaches the decoders, and not just a codec."""
    for number, kind in enumerate(TYPES * 2):
        out = io.BytesIO()
        orc.write_table(
            random_table(random.Random(number), {"x": kind}, 500 if pa.types.is_nested(kind) else 1500),
            out,
            file_version="0.12" if number < len(TYPES) else "0.11",
            dictionary_key_size_threshold=1,
            row_index_stride=400,
            bloom_filter_columns=[1],
        )
        yield out.getvalue()


def inputs():
    yield from uncompressed()
    for schema, path in data_files("*.orc"):
        yield path.read_bytes()
        yield schema + b"\0" + path.read_bytes()
