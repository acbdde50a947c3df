"""paimon_attach: names, listings, credentials, and what it leaves behind."""

import shutil

import duckdb
import pytest
from support.extension import connect, one
from support.paths import EXAMPLE_WAREHOUSE
from support.storage import s3_options, serve  # noqa: F401
from support.stores import S3, objects_in

ORDERS = EXAMPLE_WAREHOUSE / "shop.db/orders"


def warehouse_of(folder, *names):
    for name in names:
        shutil.copytree(ORDERS, folder / f"{name[0]}.db" / name[1])
    return folder


def listed(connection):
    return [row[:3] for row in connection.execute("SHOW ALL TABLES").fetchall()]


def test_tables_are_listed_and_found_by_every_spelling():
    connection = connect(EXAMPLE_WAREHOUSE)
    assert listed(connection) == [("lake", "shop", "orders"), ("lake", "shop", "visits")]
    assert connection.execute("DESCRIBE lake.shop.orders").fetchone()[:2] == ("id", "BIGINT")
    for name in ("shop.orders", "lake.shop.orders", "SHOP.Orders", '"shop"."orders"'):
        assert one(connection.cursor(), f"SELECT count(*) FROM {name}") == 7
    assert one(connection, 'SELECT count(*) FROM shop."orders$snapshots"') == 3
    assert one(connection, "USE lake.shop; SELECT count(*) FROM orders") == 7


def test_names_stay_text(tmp_path):
    names = [("a'b", "x'); DROP TABLE kept; --"), ('c"d', 'y"`z'), ("e.f", "g.h"), ("main", "select")]
    connection = connect(warehouse_of(tmp_path, *names, ("information_schema", "t")))
    assert listed(connection) == [("lake", *name) for name in names]
    for name in [*names, ("information_schema", "t")]:
        quoted = ".".join('"' + part.replace('"', '""') + '"' for part in name)
        assert one(connection, f"SELECT count(*) FROM {quoted}") == 7


def test_names_that_differ_only_in_case_are_told_apart(tmp_path):
    shutil.copytree(EXAMPLE_WAREHOUSE / "shop.db/visits", warehouse_of(tmp_path, ("db", "tt")) / "db.db/TT")
    connection = connect(tmp_path)
    assert [connection.sql(f"FROM lake.db.{name}").columns[0] for name in ("tt", "TT")] == ["id", "day"]
    with pytest.raises(duckdb.Error, match="TT"):
        connection.execute("FROM lake.db.Tt")


def test_a_new_table_is_found_at_once_and_listed_after_attaching_again(tmp_path):
    connection = connect(warehouse_of(tmp_path, ("old", "t")))
    warehouse_of(tmp_path, ("new", "t"))
    assert one(connection, "SELECT count(*) FROM new.t") == one(connection, "SELECT count(*) FROM lake.new.t") == 7
    connection.execute("CALL paimon_attach(?, 'lake')", [str(tmp_path)])
    assert listed(connection) == [("lake", "new", "t"), ("lake", "old", "t")]
    connection.execute("CALL paimon_detach('lake')")
    assert listed(connection) == []
    with pytest.raises(duckdb.CatalogException):
        connection.execute("FROM old.t")


def test_a_name_in_two_warehouses_is_an_error(tmp_path):
    connection = connect(EXAMPLE_WAREHOUSE)
    connection.execute(
        "CALL paimon_attach(?, 'other')", [str(warehouse_of(tmp_path, ("shop", "orders"), ("shop", "t")))]
    )
    assert one(connection, "SELECT count(*) FROM shop.t") == one(connection, "SELECT count(*) FROM other.shop.orders")
    with pytest.raises(duckdb.Error, match="both 'lake' and 'other'"):
        connection.execute("FROM shop.orders")


def test_nothing_can_be_made_in_the_attached_database():
    for statement in ("CREATE TABLE lake.shop.made AS SELECT 1", "DROP VIEW lake.shop.orders"):
        with pytest.raises(duckdb.Error, match="read-only"):
            connect(EXAMPLE_WAREHOUSE).execute(statement)


def test_a_database_of_the_users_own_is_not_replaced():
    connection = connect()
    connection.execute("ATTACH ':memory:' AS lake; CREATE TABLE lake.kept AS SELECT 1")
    with pytest.raises(duckdb.Error, match="already exists"):
        connection.execute("CALL paimon_attach(?, 'lake')", [str(EXAMPLE_WAREHOUSE)])
    assert listed(connection) == [("lake", "main", "kept")]


def test_closing_closes_the_database_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    connection = connect(EXAMPLE_WAREHOUSE, database=tmp_path / "own.duckdb")
    connection.execute("CREATE TABLE copy AS FROM shop.orders")
    connection.close()
    assert [path.name for path in tmp_path.iterdir()] == ["own.duckdb"]
    assert one(duckdb.connect(tmp_path / "own.duckdb", read_only=True), "SELECT count(*) FROM copy") == 7


def test_attaching_reads_no_file_of_any_table(serve):  # noqa: F811
    server = serve(S3(objects_in(EXAMPLE_WAREHOUSE, "w")))
    connection = connect("s3://lake/w", catalog_options=s3_options(server))
    assert [request.path for request in server.requests if request.method == "GET" and "schema" in request.path] == []
    assert one(connection, "SELECT count(*) FROM shop.orders") == 7
    texts = connection.execute("SELECT sql FROM duckdb_views() WHERE NOT internal").fetchall()
    assert "the-secret" not in str(texts + connection.execute("EXPLAIN FROM shop.orders").fetchall())


def test_catalog_options_give_a_disk_cache(serve, tmp_path):  # noqa: F811
    server = serve(S3(objects_in(EXAMPLE_WAREHOUSE, "w")))
    for is_cold in (True, False):
        server.requests.clear()
        connection = connect("s3://lake/w", catalog_options=s3_options(server) | {"disk-cache.dir": str(tmp_path)})
        assert one(connection, "SELECT count(amount) FROM shop.orders") > 0
        assert any("/bucket-" in request.path for request in server.requests) == is_cold
        connection.close()


def test_credentials_come_from_the_environment(serve, monkeypatch):  # noqa: F811
    options = s3_options(serve(S3(objects_in(EXAMPLE_WAREHOUSE, "w"))))
    monkeypatch.setenv("CPAIMON_CATALOG_OPTIONS", " ".join(f"{key}={value}" for key, value in options.items()))
    monkeypatch.setenv("CPAIMON_WAREHOUSE", "s3://lake/w")
    connection = connect()
    assert one(connection, "SELECT count(*) FROM paimon_scan('s3://lake/w/shop.db/orders')") == 7
    assert one(connection, "CALL paimon_attach(); SELECT count(*) FROM paimon.shop.orders") == 7
    with pytest.raises(duckdb.Error, match="no warehouse was given"):
        connection.execute("CALL paimon_attach(environment := false)")


def test_without_external_access_only_what_is_attached_can_be_read():
    connection = connect(EXAMPLE_WAREHOUSE)
    connection.execute("SET enable_external_access = false")
    assert one(connection, "SELECT count(id) FROM shop.orders") == 7
    for statement in (
        f"FROM paimon_scan('{ORDERS}')",
        f"FROM paimon_scan('{ORDERS}', catalog := 'lake')",
        f"FROM paimon_scan('{EXAMPLE_WAREHOUSE}', 'shop', 'orders')",
        f"CALL paimon_attach('{EXAMPLE_WAREHOUSE}', 'other')",
    ):
        with pytest.raises(duckdb.Error, match="enable_external_access"):
            connection.execute(statement)
