"""Scans of remote tables through the cache on local disk."""

import json
import pickle
import random
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cpaimon
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.file_driver import row_type
from support.paimon_files import write_append_table
from support.paths import COMMAND, EXAMPLE_WAREHOUSE
from support.storage import failure_of, lines_of, option_flags, rows_of, sealed_environment
from support.stores import objects_in
from support.tables import directory, edit_json
from support.writable_stores import KINDS, open_store

ROWS = 60_000
UUID = "0b7e4b6a-3c1d-4e55-9a77-5d2f8c0e1a42"


def files_in(folder):
    return {name.removeprefix("w/"): data for name, data in objects_in(folder, "w").items()}


def random_rows(count, seed=0):
    numbers = random.Random(seed)
    noise = {name: pa.Array.from_buffers(pa.int64(), count, [None, pa.py_buffer(numbers.randbytes(8 * count))])
             for name in "abc"}  # fmt: skip
    return pa.table({"id": range(count), **noise})


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """`db.t` has two files of 1.5 MB."""
    folder = tmp_path_factory.mktemp("warehouse")
    table = cpaimon.connect(folder).create_table("db.t", "id BIGINT, a BIGINT, b BIGINT, c BIGINT")
    for seed in range(2):
        table.write(random_rows(ROWS, seed))
    return folder


@pytest.fixture
def store(serve, warehouse):
    store = open_store("s3", serve)
    store.fill(files_in(warehouse))
    return store


def read(store, cache, name="db.t", size=None, options=None, **scan):
    """Through a new catalog, which has nothing in memory."""
    store.server.requests.clear()
    catalog = cpaimon.connect(store.root, store.options | (options or {}), cache_dir=cache, cache_size=size)
    return catalog.table(name).scan(**scan).to_arrow()


def local(warehouse, **scan):
    return cpaimon.connect(warehouse).table("db.t").scan(**scan).to_arrow()


def fetched(store):
    """The requests for files that never change, but for the lists that a snapshot names."""
    paths = (request.path for request in store.server.requests)
    kinds = ("/bucket-", "/manifest/manifest-", "/index/")
    return [path for path in paths if any(kind in path for kind in kinds) and "manifest-list" not in path]


def data_bytes(store):
    ranges = (request.headers["range"] for request in store.server.requests if "/bucket-" in request.path)
    return sum(int(last) - int(first) + 1 for first, last in (text[6:].split("-") for text in ranges))


def cache_file(folder):
    (path,) = folder.iterdir()
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_another_process_fetches_no_data_and_no_manifest(serve, tmp_path, kind):
    store = open_store(kind, serve)
    store.fill(files_in(EXAMPLE_WAREHOUSE))
    words = ["shop.orders", "-w", store.root, "--cache-dir", tmp_path]
    expected = rows_of({}, "shop.orders", "-w", EXAMPLE_WAREHOUSE)
    assert rows_of(store.options, *words) == expected
    assert fetched(store)
    store.server.requests.clear()
    assert rows_of(store.options, *words) == expected
    assert fetched(store) == []


SCANS = [{}, {"columns": ["c", "a"]}, {"filter": "id = 31000"}, {"filter": "b > 0", "columns": ["id"]}, {"limit": 5}]


@pytest.mark.parametrize("scan", SCANS, ids=str)
def test_a_full_scan_serves_any_other(store, warehouse, tmp_path, scan):
    read(store, tmp_path)
    assert read(store, tmp_path, **scan) == local(warehouse, **scan)
    assert fetched(store) == []


@pytest.mark.parametrize("scan", SCANS[:-1], ids=str)
def test_a_cold_scan_costs_little_more_than_one_without_a_cache(store, warehouse, tmp_path, scan):
    read(store, None, **scan)
    requests, size = len(store.server.requests), data_bytes(store)
    assert read(store, tmp_path, **scan) == local(warehouse, **scan)
    assert len(store.server.requests) <= requests
    assert data_bytes(store) <= size + len(fetched(store)) * 65536
    read(store, tmp_path, **scan)
    assert fetched(store) == []


def test_a_wider_scan_fetches_only_the_other_columns(store, warehouse, tmp_path):
    read(store, tmp_path, columns=["b"])
    assert read(store, tmp_path) == local(warehouse)
    assert data_bytes(store) < 2 * 2.4 * 8 * ROWS


def test_a_range_of_several_requests_is_cached(serve, tmp_path):
    rows = random_rows(400_003)
    cpaimon.connect(tmp_path / "w").create_table("db.t", rows.schema).write(rows)
    store = open_store("s3", serve)
    store.fill(files_in(tmp_path / "w"))
    assert read(store, tmp_path / "cache") == rows
    assert data_bytes(store) > 8 << 20
    assert read(store, tmp_path / "cache") == rows
    assert fetched(store) == []


def test_commits_and_deletion_vectors_are_followed(serve, tmp_path):
    store = open_store("s3", serve)
    options = {"bucket": "1", "deletion-vectors.enabled": "true"}
    rows = random_rows(10_000)
    table = cpaimon.connect(store.root, store.options).create_table("db.t", rows.schema, ["id"], options=options)
    table.write(rows)
    for n in (1, 2):
        table.write(random_rows(n, seed=n))
        expected = read(store, None)
        assert read(store, tmp_path) == expected
        assert any("/index/" in path for path in fetched(store))
        assert read(store, tmp_path) == expected
        assert fetched(store) == []
    table.alter().add_column("more", "STRING").commit()
    assert read(store, tmp_path).num_rows == 10_000
    assert fetched(store) == []


@pytest.mark.parametrize("name", ["large", "many_index_files"])
def test_global_indexes_are_cached(store, tmp_path, name):
    folder = directory(f"global_indexes.{name}")
    store.fill({f"db.db/t/{path}": data for path, data in files_in(folder).items()})
    expected = cpaimon.open_table(folder).scan(filter="n IN (14, 15838)").to_arrow()
    assert read(store, tmp_path, filter="n IN (14, 15838)") == expected
    assert any("/index/" in path for path in fetched(store))
    assert read(store, tmp_path, filter="n IN (14, 15838)") == expected
    assert fetched(store) == []


def migrated(folder, word, name, schema_millis=1, creation_millis=None):
    """Whatever the word, the one data file has the same size and layout."""
    root = folder / "db.db/t"
    shutil.rmtree(root, ignore_errors=True)
    path = root / "bucket-0" / name
    path.parent.mkdir(parents=True)
    pq.write_table(pa.table({"word": [word]}), path, compression="none")
    files = [(0, name, path.stat().st_size, 1)]
    write_append_table(root, row_type(word="STRING"), files, creation_millis=creation_millis)
    edit_json(root / "schema/schema-0", lambda schema: schema.update(timeMillis=schema_millis))
    return files_in(folder)


@pytest.mark.parametrize(
    ("old", "new", "is_cached"),
    [((1, 5), (2, 5), True), ((1, 5), (1, 6), True), ((1, None), (1, None), False)],
    ids=["another schema", "another creation time", "nothing to tell by"],
)
def test_a_table_that_is_made_again_gets_none_of_the_old_bytes(store, tmp_path, old, new, is_cached):
    for word, times in (("old", old), ("new", new)):
        store.fill(migrated(tmp_path / "w", word, "part-0.parquet", *times))
        for _ in range(2):
            assert read(store, tmp_path / "cache")["word"].to_pylist() == [word]
        assert (data_bytes(store) == 0) == is_cached


@pytest.mark.parametrize("kind", KINDS)
def test_another_endpoint_gets_none_of_the_first_ones_bytes(serve, tmp_path, kind):
    for word in ("one", "two"):
        store = open_store(kind, serve)
        store.fill(migrated(tmp_path / "w", word, f"data-{UUID}-0.parquet"))
        for _ in range(2):
            assert read(store, tmp_path / "cache")["word"].to_pylist() == [word]
        assert not any("/bucket-" in path for path in fetched(store))


def test_access_is_checked_and_new_keys_keep_the_cache(store, tmp_path):
    read(store, tmp_path)
    store.handler.keys = {"new-id": ("new-secret", None)}
    with pytest.raises(cpaimon.Error, match="access denied"):
        read(store, tmp_path)
    read(store, tmp_path, options={"s3.access-key": "new-id", "s3.secret-key": "new-secret"})
    assert fetched(store) == []
    stored = cache_file(tmp_path).read_bytes()
    assert [text for text in (b"-secret", b"the-id", b"s3://", store.server.host.encode()) if text in stored] == []
    assert cache_file(tmp_path).stat().st_mode & 0o777 == 0o600


def test_check_looks_at_the_store(store, tmp_path):
    read(store, tmp_path)
    key = next(key for key in store.handler.objects if "/manifest-" in key and "list" not in key)
    del store.handler.objects[key]
    words = [COMMAND, "check", "db.t", "-w", store.root, "--cache-dir", tmp_path, *option_flags(store.options)]
    done = subprocess.run(words, env=sealed_environment(), capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert key.rpartition("/")[2] in done.stdout + done.stderr


@pytest.mark.parametrize(("part", "at"), [("/bucket-", -4), ("/bucket-", 4), ("/manifest-", 0), ("/manifest-", -4)])
def test_a_file_that_the_store_had_damaged_is_fetched_again(store, warehouse, tmp_path, part, at):
    objects = store.handler.objects
    key = next(key for key in objects if part in key and "list" not in key)
    whole, damaged = objects[key], bytearray(objects[key])
    damaged[at : at + 3] = b"\xff\xff\xff"
    objects[key] = bytes(damaged)
    with pytest.raises(cpaimon.Error):
        read(store, tmp_path)
    objects[key] = whole
    assert read(store, tmp_path) == local(warehouse)


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_cache_gives_right_rows_and_heals(store, warehouse, tmp_path, seed):
    read(store, tmp_path, size="16MB")
    path, numbers = cache_file(tmp_path), random.Random(seed)
    data = bytearray(path.read_bytes())
    for _ in range(4**seed):
        data[numbers.randrange(len(data) if seed else 32)] ^= 1 << numbers.randrange(8)
    path.write_bytes(data[: len(data) // 2] if seed == 1 else data)
    assert read(store, tmp_path, size="16MB") == local(warehouse)
    assert fetched(store)
    assert read(store, tmp_path, size="16MB") == local(warehouse)
    assert fetched(store) == []


@pytest.mark.parametrize("size", [1, 100_000, 1 << 20])
def test_the_bound_holds_while_scans_overwrite_each_other(store, warehouse, tmp_path, size):
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(lambda scan: read(store, tmp_path, size=size, **scan), SCANS[:-1] * 2))
    assert results == [local(warehouse, **scan) for scan in SCANS[:-1] * 2]
    assert cache_file(tmp_path).stat().st_size <= size


def test_a_scan_that_is_killed_as_it_stores_leaves_nothing_wrong(store, warehouse, tmp_path):
    words = [COMMAND, "read", "db.t", "-w", store.root, "--cache-dir", tmp_path, *option_flags(store.options)]
    with subprocess.Popen(words, env=sealed_environment(), stdout=subprocess.PIPE) as process:
        while process.poll() is None and sum(path.stat().st_blocks for path in tmp_path.iterdir()) < 200:
            process.stdout.read1(1 << 16)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert read(store, tmp_path) == local(warehouse)


def test_local_tables_are_not_copied(warehouse, tmp_path):
    assert cpaimon.connect(warehouse, cache_dir=tmp_path).table("db.t").scan().to_arrow() == local(warehouse)
    assert cache_file(tmp_path).stat().st_size == 0


def test_a_pickled_table_keeps_a_relative_folder(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(cpaimon.open_table(f"{store.root}/db.db/t", store.options, cache_dir="cache"))
    monkeypatch.chdir("cache")
    pickle.loads(pickled).scan().to_arrow()
    read(store, tmp_path / "cache")
    assert fetched(store) == []


def test_lookups_default_to_the_catalogs_folder(tmp_path):
    table = cpaimon.connect(EXAMPLE_WAREHOUSE, cache_dir=tmp_path / "python").table("shop.orders")
    key = [str(row[name]) for row in table.scan(limit=1).to_arrow().to_pylist() for name in table.primary_keys]
    assert table.lookup(cache_size=0).get(tuple(key))
    assert cache_file(tmp_path / "python").stat().st_size == 0
    assert table.lookup().get(tuple(key))
    assert cache_file(tmp_path / "python").stat().st_size > 0
    words = ["get", "shop.orders", ",".join(key), "-w", EXAMPLE_WAREHOUSE, "--format=jsonl", "--cache-size=1.5 mb"]
    assert json.loads(lines_of({}, *words, "--cache-dir=~/command", HOME=tmp_path)[0])
    assert 0 < cache_file(tmp_path / "command").stat().st_size <= 1.5 * 2**20


def test_a_size_of_zero_makes_no_folder(store, tmp_path):
    read(store, tmp_path / "cache", size=0)
    lines_of(store.options, "count", "db.t", "-w", store.root, "--cache-dir", tmp_path / "cache", "--cache-size=0")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--cache-dir=s3://lake/cache", "must be a path on local disk"),
        ("--cache-dir=/dev/null/cache", "cannot open the cache"),
        ("--cache-size=much", "--cache-size takes a size"),
        ("-cdisk-cache.size=-1", "disk-cache.size"),
        ("-cdisk-cache.dri=x", "did you mean 'disk-cache.dir'"),
    ],
)
def test_bad_settings_are_named(flag, message):
    assert message in failure_of({}, "read", "shop.orders", "-w", EXAMPLE_WAREHOUSE, flag)
