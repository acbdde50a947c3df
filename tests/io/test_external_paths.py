"""Tables on disk whose manifests put their data or index files in other stores."""

import io
import itertools
import json
import shutil

import fastavro
import pyarrow as pa
import pytest
from support.paths import EXAMPLE_WAREHOUSE, WAREHOUSE
from support.storage import failure_of, rows_of, s3_options
from support.stores import S3, Gcs, objects_in


def rewrite(path, change):
    """Passes each record of a file of zstd blocks through `change`."""
    stream = io.BytesIO(path.read_bytes())
    schema = fastavro.reader(stream).writer_schema
    records = []
    while stream.tell() < len(stream.getvalue()):
        count, packed = (fastavro.schemaless_reader(stream, kind) for kind in ("long", "bytes"))
        block = io.BytesIO(pa.input_stream(pa.py_buffer(packed), compression="zstd").read())
        records += [change(fastavro.schemaless_reader(block, schema)) for _ in range(count)]
        stream.read(16)
    with path.open("wb") as output:
        fastavro.writer(output, schema, records)


@pytest.fixture
def options(tmp_path, serve):
    table = shutil.copytree(EXAMPLE_WAREHOUSE / "shop.db/orders", tmp_path / "shop.db/orders")
    objects = {f"far away/{path.name}": path.read_bytes() for path in (table / "bucket-0").iterdir()}
    shutil.rmtree(table / "bucket-0")
    schemes = itertools.cycle(["s3", "gs"])

    def move(entry):
        entry["_FILE"]["_EXTERNAL_PATH"] = f"{next(schemes)}://lake/far away/{entry['_FILE']['_FILE_NAME']}"
        return entry

    def size_of(name):
        return (table / "manifest" / name).stat().st_size

    lists = {*table.glob("manifest/manifest-list-*")}
    for path in {*table.glob("manifest/*")} - lists:
        rewrite(path, move)
    for path in lists:
        rewrite(path, lambda manifest: manifest | {"_FILE_SIZE": size_of(manifest["_FILE_NAME"])})
    for path in table.glob("snapshot/snapshot-*"):
        snapshot = json.loads(path.read_text())
        sizes = {f"{key}Size": size_of(snapshot[key]) for key in ("baseManifestList", "deltaManifestList")}
        path.write_text(json.dumps(snapshot | sizes))
    return s3_options(serve(S3(objects)), warehouse=tmp_path) | {"gs.storage.root.url": serve(Gcs(objects)).url}


def test_files_are_merged_across_stores(options):
    assert rows_of(options, "shop.orders") == rows_of({"warehouse": EXAMPLE_WAREHOUSE}, "shop.orders")


def test_a_denied_file_is_named_and_is_not_taken_for_a_lost_one(options):
    words = ["read", "shop.orders", "-o", "scan.ignore-lost-files=true"]
    message = failure_of(options | {"s3.secret-key": "wrong"}, *words)
    assert "s3://lake/far away/data-" in message
    assert "access denied" in message


def test_deletion_vectors_are_read_from_another_store(tmp_path, serve):
    name = "deletion_vectors.db/partitioned"
    table = shutil.copytree(WAREHOUSE / name, tmp_path / name)
    server = serve(S3(objects_in(table / "index", "far")))
    shutil.rmtree(table / "index")
    for path in table.glob("manifest/index-manifest-*"):
        rewrite(path, lambda entry: entry | {"_EXTERNAL_PATH": f"s3://lake/far/{entry['_FILE_NAME']}"})
    expected = rows_of({"warehouse": WAREHOUSE}, "deletion_vectors.partitioned")
    assert rows_of(s3_options(server, warehouse=tmp_path), "deletion_vectors.partitioned") == expected
    assert server.requests
