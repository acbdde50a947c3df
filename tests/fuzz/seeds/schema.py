import json

from seeds import tables


def inputs():
    for table in tables():
        schema = json.loads((table / "schema/schema-0").read_text())
        yield json.dumps(schema, separators=(",", ":")).encode()
        yield from (field["type"].encode() for field in schema["fields"] if isinstance(field["type"], str))
        yield from (path.read_bytes() for path in table.glob("tag/tag-*"))
    yield b"VECTOR<FLOAT NOT NULL, 3> NULL ARRAY"
    yield b"GEOGRAPHY('a''b', karney) MULTISET NOT NULL"
    yield b'{"version":1,"snapshot":3,"full":true,"created":5,"rows":2,"order":"0123456789abcdef"}'
