import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
from support.paths import WAREHOUSE

INDEX_MAGIC = bytes.fromhex("00054e4ed01a35ae")
ZSTD_MAGIC = bytes.fromhex("28b52ffd")


def embedded_index(table, data_file):
    """The index that follows the file's name in a manifest of one block, with whatever follows it."""
    for manifest in sorted(table.glob("manifest/manifest-[0-9a-f]*")):
        content = manifest.read_bytes()
        block = pa.CompressedInputStream(pa.py_buffer(content[content.index(ZSTD_MAGIC) : -16]), "zstd").read()
        if found := re.search(re.escape(data_file.name.encode()) + b".*?(" + INDEX_MAGIC + b".*)", block, re.DOTALL):
            return found[1][:6000]
    return b""


def inputs():
    for table in sorted(WAREHOUSE.glob("indexes.db/*")):
        for data_file in sorted(table.rglob("*.parquet"))[:1]:
            beside = data_file.with_suffix(".parquet.index")
            index = beside.read_bytes() if beside.exists() else embedded_index(table, data_file)
            rows = pq.read_metadata(data_file).num_rows
            for field in json.loads((table / "schema/schema-0").read_text())["fields"]:
                yield f"{rows}\0{field['name']}\0{field['type']}\0".encode() + index
