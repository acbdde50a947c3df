"""Writes Paimon's row files and blob files, and the descriptors that point to blobs."""

import struct
import zlib
from itertools import accumulate, pairwise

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
