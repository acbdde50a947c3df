import io
import json
import struct
import tempfile

import fastavro
import pyarrow as pa
from support.made_table import File, MadeTable

from seeds import tables

LITERALS = {"INT": "1", "BIGINT": "1", "STRING": "'a'", "DOUBLE": "1.5", "DATE": "'2024-01-01'"}


def read_zstd_block(stream):
    """fastavro would need one more package for this."""
    compressed = stream.read(fastavro.schemaless_reader(stream, "long"))
    return io.BytesIO(pa.input_stream(pa.py_buffer(compressed), compression="zstd").read())


fastavro.read.BLOCK_READERS["zstandard"] = read_zstd_block


def bundle(filter, files):
    parts = (name.encode() + b"\0" + struct.pack("<H", len(data)) + data for name, data in files.items())
    return filter.encode() + b"\0" + b"".join(parts)


def uncompressed(path, change=lambda records: records):
    """So that a mutation reaches the records. Other formats stay as they are."""
    if not fastavro.is_avro(str(path)) or b"snappy" in path.read_bytes():
        return path.read_bytes()
    with path.open("rb") as stream:
        reader, out = fastavro.reader(stream), io.BytesIO()
        fastavro.writer(out, reader.writer_schema, change(list(reader)), sync_marker=b"a marker of sync")
    return out.getvalue()


def last_commit(table, snapshot_path):
    """The table as if its last delta were all of it."""
    snapshot, files = json.loads(snapshot_path.read_text()), {}

    def take_first(manifests):
        for manifest in manifests[:1]:
            data = files[manifest["_FILE_NAME"]] = uncompressed(table / "manifest" / manifest["_FILE_NAME"])
            yield manifest | {"_FILE_SIZE": len(data)}

    files["list"] = uncompressed(table / "manifest" / snapshot["deltaManifestList"], take_first)
    files["empty"] = uncompressed(table / "manifest" / snapshot["deltaManifestList"], lambda _: [])
    if snapshot.get("indexManifest"):
        files[snapshot["indexManifest"]] = uncompressed(table / "manifest" / snapshot["indexManifest"])
    snapshot = {key: value for key, value in snapshot.items() if value is not None and not key.endswith("Size")}
    files[snapshot_path.name] = json.dumps(
        snapshot | {"baseManifestList": "empty", "deltaManifestList": "list"}
    ).encode()
    schema = json.loads((table / f"schema/schema-{snapshot['schemaId']}").read_text())
    files[f"schema-{schema['id']}"] = json.dumps(schema, separators=(",", ":")).encode()
    kinds = ((field["name"], str(field["type"]).split()[0]) for field in schema["fields"])
    terms = [f'"{name}" = {LITERALS[kind]}' for name, kind in kinds if kind in LITERALS]
    return " AND ".join(terms[:3]), files


def made(options, keyed, sidecars):
    with tempfile.TemporaryDirectory() as folder:
        table = MadeTable(folder, options, keyed, sync_interval=300)
        table.writes_sidecars = sidecars
        files = [File(n % 2, n % 3, n % 2 * 5, (n, n + 2), first_row_id=n // 4 * 10) for n in range(6)]
        table.commit(files)
        table.commit([File(columns=("amount",), first_row_id=0)], files[:1], deletions={files[1]: 2})
        paths = (path for path in table.root.rglob("*") if path.is_file())
        return {path.name: path.read_bytes()[: -4 if path.suffix == ".sidecar" else None] for path in paths}


def inputs():
    for table in tables()[::4]:
        snapshots = sorted(table.glob("snapshot/snapshot-*"))
        if snapshots:
            filter, files = last_commit(table, snapshots[-1])
            if all(len(data) < 1 << 16 for data in files.values()):
                yield bundle(filter, files)
    filter = "day = 1 AND id IN (1, 2) AND amount > 5"
    yield bundle(filter, made({"bucket": "1000", "bucket-function.type": "mod"}, True, False))
    yield bundle(filter, made({"deletion-vectors.enabled": "true"}, True, True))
    yield bundle(filter, made({"data-evolution.enabled": "true", "row-tracking.enabled": "true"}, False, False))
