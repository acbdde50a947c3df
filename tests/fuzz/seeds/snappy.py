import pyarrow as pa

from seeds import tables


def inputs():
    for table in tables()[::40]:
        yield pa.compress((table / "schema/schema-0").read_bytes(), "snappy", asbytes=True)
