import io
import json
import struct

import cpaimon
from support.paths import WAREHOUSE

TABLES = ["btree_parquet", "bitmap_parquet", "version_2", "composite", "zstd_blocks", "lz4_blocks", "lzo_blocks"]


def varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte & 0x7F | varint(stream) << 7


def sized(stream):
    return stream.read(varint(stream))


def directory_of(kind, data):
    """The places of the file's blocks, and the keys in its directory. A compressed directory is not looked into."""
    offset, size = struct.unpack_from("<qi", data, -32) if kind == "btree" else struct.unpack_from(">qi", data, -24)
    places, keys, stream = [(offset, size)], [], io.BytesIO(data[offset : offset + size])
    if data[offset + size] != 0:
        return places, keys
    number, has_offsets = struct.unpack_from("<iB", data, offset + size - 5)
    for _ in range(varint(stream) if kind == "bitmap" else number if has_offsets else (size - 5) // number):
        keys.append(sized(stream))
        place = io.BytesIO(sized(stream)) if kind == "btree" else stream
        places.append((varint(place), varint(place)))
    return places, keys


def inputs():
    yield struct.pack(">4siq", b"DEIX", 1, 3)
    yield struct.pack(">iiiH1sqH1sq", 1, 5, 2, 1, b"b", 20, 1, b"a", 10)
    for name in TABLES:
        table = WAREHOUSE / "global_indexes.db" / name
        types = {
            field["name"]: field["type"] for field in json.loads((table / "schema/schema-0").read_text())["fields"]
        }
        for index in cpaimon.connect(WAREHOUSE).table(f"global_indexes.{name}$table_indexes").scan():
            kind, data = index["index_type"], (table / "index" / index["file_name"]).read_bytes()
            columns = "s STRING, n INT" if name == "composite" else f"c {types[index['index_field_name']]}"
            places, keys = directory_of(kind, data)
            meta = b"".join(struct.pack("<i", len(key)) + key for key in keys[:1] + keys[-1:])
            meta += bytes([name.endswith("parquet"), 1, 0])
            head = f"{kind}\0{index['row_count']}\0ROW<{columns}>\0".encode()
            mended = b"".join(struct.pack("<HH", *place) for place in places)
            yield head + bytes([len(places)]) + mended + bytes([len(meta)]) + meta + data
