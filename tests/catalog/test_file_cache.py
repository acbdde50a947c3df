"""The cache of footers, page indexes and dictionaries that a catalog's tables share."""

import json
import shutil

import cpaimon
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.file_driver import row_type
from support.paimon_files import write_append_table
from support.stand_in import Reply
from support.storage import s3_options
from support.stores import S3, objects_in, xml_error
from support.tables import edit_json

ROWS = 1000


def create(warehouse, name="t", word="old", created=1, file="data.parquet"):
    """Whatever the word, the one data file has the same name, size and layout."""
    root = warehouse / "db.db" / name
    shutil.rmtree(root, ignore_errors=True)
    path = root / "bucket-0" / file
    path.parent.mkdir(parents=True)
    rows = pa.table({"id": range(ROWS), "word": [word] * ROWS})
    pq.write_table(rows, path, compression="none")
    write_append_table(root, row_type(id="BIGINT", word="STRING"), [(0, path.name, path.stat().st_size, ROWS)])
    if created:
        edit_json(root / "schema/schema-0", lambda schema: schema.update(timeMillis=created))
    return root


def look_up(catalog, name="db.t"):
    """The word of one row and the bytes that it cost, through a new handle."""
    scan = catalog.table(name).scan(filter="id = 7")
    return pa.table(scan)["word"].to_pylist(), scan.stats["bytes_read"]


def test_a_table_that_is_opened_again_finds_its_metadata_cached(tmp_path):
    create(tmp_path)
    catalog = cpaimon.connect(tmp_path)
    (_, cold), (words, warm) = look_up(catalog), look_up(catalog)
    assert words == ["old"]
    assert warm < cold - 8 * ROWS
    assert look_up(cpaimon.connect(tmp_path))[1] == cold


@pytest.mark.parametrize(("bound", "others", "is_kept"), [("0", 0, False), ("64 kb", 0, True), ("64 kb", 8, False)])
def test_one_bound_holds_for_all_tables(tmp_path, bound, others, is_kept):
    names = ["t", *(f"t{number}" for number in range(others))]
    for name in names:
        create(tmp_path, name)
    catalog = cpaimon.connect(tmp_path, {"cache.file-metadata.max-memory": bound})
    cold, *_ = [look_up(catalog, f"db.{name}")[1] for name in names]
    assert (look_up(catalog)[1] < cold) == is_kept


@pytest.mark.parametrize("times", [(1, 2), (None, None)], ids=["schemas with times", "schemas without"])
def test_a_table_that_is_made_again_gets_none_of_the_old_ones_entries(tmp_path, times):
    catalog = cpaimon.connect(tmp_path)
    for word, created in zip(("old", "new"), times):
        create(tmp_path, word=word, created=created)
        assert look_up(catalog)[0] == [word]


class OneLocation:
    """A REST catalog whose every table is `db.t` in a store. A table's data token has the table's name as its id."""

    def __init__(self, serve, warehouse, **settings):
        self.warehouse, self.id = warehouse, "first"
        self.store = S3(objects_in(warehouse, "w"))
        self.store.keys = {name: ("secret", None) for name in ("t", "alias")}
        self.storage = serve(self.answer_for_store)
        options = {"metastore": "rest", "uri": serve(self.answer).url, "data-token.enabled": "true"}
        self.catalog = cpaimon.connect("lake", s3_options(self.storage) | options | settings)

    def answer_for_store(self, request):
        if request.path.endswith(".parquet") and "Credential=alias/" in request.headers["authorization"]:
            return xml_error(403, "AccessDenied", "Access Denied")
        return self.store(request)

    def answer(self, request):
        match request.path.split("/")[2:]:
            case ["databases", "db", "tables", name, "token"]:
                token = {"fs.s3.accessKeyId": name, "fs.s3.accessKeySecret": "secret"}
                return Reply(200, {"token": token, "expiresAtMillis": 1 << 42})
            case ["databases", "db", "tables", _]:
                schema = json.loads((self.warehouse / "db.db/t/schema/schema-0").read_text())
                return Reply(200, {"id": self.id, "path": "s3://lake/w/db.db/t", "schemaId": 0, "schema": schema})
        return Reply(200, {}) if request.path.endswith("/config") else Reply(501, {"code": 501})

    def count_ids(self, name):
        """Reads only what a first read leaves in the cache. Gives the number of requests for the data file."""
        self.storage.requests.clear()
        assert self.catalog.table(name).scan(filter="id = 7").count() == 1
        return sum(request.path.endswith(".parquet") for request in self.storage.requests)


def test_a_table_is_not_served_what_another_tables_token_has_read(tmp_path, serve):
    create(tmp_path)
    rest = OneLocation(serve, tmp_path)
    assert rest.count_ids("db.t") > 0
    assert rest.count_ids("db.t") == 0
    with pytest.raises(cpaimon.Error, match="access denied"):
        rest.count_ids("db.alias")


def test_another_id_at_the_server_is_another_table(tmp_path, serve):
    create(tmp_path)
    rest = OneLocation(serve, tmp_path)
    assert look_up(rest.catalog)[0] == ["old"]
    create(tmp_path, word="new")
    rest.store.objects, rest.id = objects_in(tmp_path, "w"), "second"
    assert look_up(rest.catalog)[0] == ["new"]


def test_the_disk_cache_too_tells_a_servers_tables_by_name_and_id(tmp_path, serve):
    warehouse, file = tmp_path / "w", "data-0b7e4b6a-3c1d-4e55-9a77-5d2f8c0e1a42-0.parquet"
    create(warehouse, file=file)
    settings = {"cache.file-metadata.max-memory": "0", "disk-cache.dir": str(tmp_path / "cache")}
    rest = OneLocation(serve, warehouse, **settings)
    assert rest.count_ids("db.t") > 0
    assert rest.count_ids("db.t") == 0
    with pytest.raises(cpaimon.Error, match="access denied"):
        rest.count_ids("db.alias")
    create(warehouse, word="new", file=file)
    rest.store.objects, rest.id = objects_in(warehouse, "w"), "second"
    assert look_up(rest.catalog)[0] == ["new"]
