"""Writes what no test table of Java has: row and blob files, descriptors, and tables around them."""

import json
import struct
import zlib
from itertools import accumulate, pairwise

import fastavro
import pyarrow as pa

PLACEHOLDER = object()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(data):
    return varint(len(data)) + data


def deltas(numbers):
    steps = (after - before for before, after in pairwise([0, *numbers]))
    return b"".join(varint(step * 2 if step >= 0 else -step * 2 - 1) for step in steps)


def with_nulls(*values):
    """A row, or the elements of an array, from values that are already bytes."""
    nulls = sum(1 << at for at, value in enumerate(values) if value is None)
    return nulls.to_bytes((len(values) + 7) // 8, "little") + b"".join(filter(None, values))


def row_file(blocks):
    """Each block is a list of encoded rows."""
    plain = [
        b"".join(rows) + struct.pack(f"<{len(rows) + 1}i", *accumulate(map(len, rows[:-1]), initial=0), len(rows))
        for rows in blocks
    ]
    stored = [pa.compress(block, "zstd", asbytes=True) for block in plain]
    *starts, rows = accumulate(map(len, blocks), initial=0)
    index = b"".join(sized(deltas(numbers)) for numbers in (map(len, stored), map(len, plain), starts))
    data = b"".join(stored)
    return data + index + struct.pack("<qiqiB3x4s", rows, len(blocks), len(data), len(index), 1, b"SWOR")


def blob_container(magic, *lists):
    """The payload of an array, from one list of bytes, or of a map, from two."""
    indexes = [deltas([-1 if item is None else len(item) for item in items]) for items in lists]
    data = b"".join(item or b"" for items in lists for item in items)
    sizes = b"".join(struct.pack("<i", len(index)) for index in indexes)
    return struct.pack("<4sBi", magic, 1, len(lists[0])) + data + b"".join(indexes) + sizes


def blob_file(payloads):
    records, lengths = [], []
    for payload in payloads:
        if payload is None or payload is PLACEHOLDER:
            lengths.append(-1 if payload is None else -2)
            continue
        lengths.append(len(payload) + 16)
        record = struct.pack("<i", 1481511375) + payload + struct.pack("<q", lengths[-1])
        records.append(record + struct.pack("<I", zlib.crc32(record)))
    index = deltas(lengths)
    return b"".join(records) + index + struct.pack("<iB", len(index), 1)


def blob_descriptor(uri, offset, length):
    uri = str(uri).encode()
    return b"\2" + b"BLOBDESC"[::-1] + struct.pack(f"<i{len(uri)}sqq", len(uri), uri, offset, length)


def _avro_type(name, value):
    if isinstance(value, dict):
        fields = [{"name": key, "type": _avro_type(key, item)} for key, item in value.items()]
        return {"type": "record", "name": name, "fields": fields}
    if isinstance(value, list):
        return {"type": "array", "items": "string" if name == "_EXTRA_FILES" else "long"}
    return {str: "string", bytes: "bytes", int: "long"}[type(value)]


def _write_records(path, records, model):
    with open(path, "wb") as file:
        fastavro.writer(file, _avro_type("record", model), records)
    return path.stat().st_size


def _text_row(text):
    """A serialized BinaryRow of one string or null."""
    data = (text or "").encode()
    slot = struct.pack("<II", len(data), 16) + data + bytes(-len(data) % 8)
    return struct.pack(">i", 1) + (struct.pack("<2q", 256, 0) if text is None else bytes(8) + slot)


def write_append_table(root, row_type, files, options=None, partition_key=None, creation_millis=None):
    """One snapshot of data files that are listed as (bucket, name, size, rows), and then any partition's text."""
    empty_row = bytes(12)
    stats = {"_MIN_VALUES": empty_row, "_MAX_VALUES": empty_row, "_NULL_COUNTS": []}
    entries = [
        {
            "_VERSION": 2,
            "_KIND": 0,
            "_PARTITION": _text_row(*partition) if partition_key else empty_row,
            "_BUCKET": bucket,
            "_TOTAL_BUCKETS": -1,
            "_FILE": {
                "_FILE_NAME": name,
                "_FILE_SIZE": size,
                "_ROW_COUNT": rows,
                "_MIN_KEY": empty_row,
                "_MAX_KEY": empty_row,
                "_KEY_STATS": stats,
                "_VALUE_STATS": stats,
                "_MIN_SEQUENCE_NUMBER": 0,
                "_MAX_SEQUENCE_NUMBER": 0,
                "_SCHEMA_ID": 0,
                "_LEVEL": 0,
                "_EXTRA_FILES": [],
                **({"_CREATION_TIME": creation_millis} if creation_millis else {}),
            },
        }
        for bucket, name, size, rows, *partition in files
    ]
    for folder in ("manifest", "schema", "snapshot"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    manifest = {
        "_VERSION": 2,
        "_FILE_NAME": "entries",
        "_FILE_SIZE": _write_records(root / "manifest/entries", entries, entries[0]),
        "_NUM_ADDED_FILES": len(entries),
        "_NUM_DELETED_FILES": 0,
        "_PARTITION_STATS": stats,
        "_SCHEMA_ID": 0,
    }
    _write_records(root / "manifest/base", [], manifest)
    _write_records(root / "manifest/delta", [manifest], manifest)
    schema = {"version": 3, "id": 0, "fields": row_type["fields"], "highestFieldId": 99}
    schema.update(partitionKeys=[partition_key] if partition_key else [], primaryKeys=[], options=options or {})
    (root / "schema/schema-0").write_text(json.dumps(schema))
    snapshot = {"version": 3, "id": 1, "schemaId": 0, "commitKind": "APPEND", "timeMillis": 0}
    snapshot.update(baseManifestList="base", deltaManifestList="delta")
    snapshot.update(commitUser="test", commitIdentifier=1)
    (root / "snapshot/snapshot-1").write_text(json.dumps(snapshot))
