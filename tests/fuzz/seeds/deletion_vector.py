import struct

from support.paths import WAREHOUSE


def inputs():
    for path in sorted(WAREHOUSE.glob("deletion_vectors.db/*/index/index-*")):
        data = path.read_bytes()
        if len(data) > 9 and data[5:9] in (b"\x5e\x43\xf2\xd0", b"\xd1\xd3\x39\x64"):  # Not a hash index.
            yield data[5 : 5 + struct.unpack_from(">I", data, 1)[0]]
