"""`COPY ... (FORMAT paimon)`."""

import signal
import subprocess
import threading
import time
from pathlib import Path

import cpaimon
import duckdb
import pytest
from support.command import environment, failure, output
from support.extension import connect, one
from support.paths import COMMAND
from support.storage import serve  # noqa: F401
from support.writable_stores import open_store

ROWS = "(FROM (VALUES ('mon', 1, 10), ('mon', 2, 20), ('tue', 3, 30)) t(day, id, n))"
ROW = "(SELECT 'tue' AS day, 4 AS id, 40 AS n)"
FIRST = [("mon", 1, 10), ("mon", 2, 20), ("tue", 3, 30)]
# Files of one bucket reach the disk while the query runs.
SMALL_FILES = "OPTIONS {'write-buffer-size': '256kb', 'write-buffer-spillable': false}"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def catalog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    catalog = cpaimon.connect("lake")
    table = catalog.create_table("shop.t", "day STRING, id BIGINT, n INT", ["day", "id"], ["day"], {"bucket": 2})
    table.write([dict(zip(table.schema.names, row)) for row in FIRST])
    return catalog


@pytest.fixture
def db(catalog):
    with connect(catalog.warehouse) as connection:
        yield connection


def rows(db, name="shop.t"):
    return db.execute(f"FROM {name} ORDER BY ALL").fetchall()


@pytest.mark.parametrize("target", ["'shop.t'", "shop.t", "'lake.shop.t'", '\'"shop"."t"\'', "('shop.' || 't')"])
def test_a_statement_is_one_commit(catalog, db, target):
    query = "SELECT range % 3 AS n, 'wed' AS DAY, range AS id FROM range(20_000)"
    assert one(db, f"COPY ({query}) TO {target} (FORMAT paimon)") == 20_000
    assert catalog.table("shop.t").snapshot().id == 2
    assert rows(db) == FIRST + [("wed", id, id % 3) for id in range(20_000)]


@pytest.mark.parametrize("form", ["lake/shop.db/t", "./lake/shop.db/t/", "{}/shop.db/t", "file://{}/shop.db/t"])
def test_a_path_needs_no_warehouse(catalog, db, form):
    connect().execute(f"COPY {ROW} TO ? (FORMAT paimon)", [form.format(catalog.warehouse)])
    assert rows(db) == [*FIRST, ("tue", 4, 40)]


def test_the_command_and_python_copy(catalog, db):
    statements = f"COPY {ROW} TO 'shop.t' (FORMAT paimon); SELECT count(*) AS n FROM shop.t"
    assert output("sql", statements, "-f", "csv", CPAIMON_WAREHOUSE=catalog.warehouse) == "n\n4\n"
    catalog.sql("COPY (SELECT day, id, n + ? AS n FROM shop.t) TO 'shop.t' (FORMAT paimon)", [1])
    catalog.to_duckdb().execute("COPY t TO 'other.t' (FORMAT paimon, CREATE)")
    assert [n for *_, n in rows(db, "other.t")] == [11, 21, 31, 41]
    assert "CREATE makes" in failure(1, "sql", f"COPY {ROW} TO 'a.b' (FORMAT paimon)", "-w", catalog.warehouse)


def test_a_store_is_written_by_name_and_by_uri(serve):  # noqa: F811
    store = open_store("s3", serve)
    store.fill({"notes": b""})
    db = connect(store.root, catalog_options=store.options)
    db.execute(f"COPY {ROWS} TO 'shop.t' (FORMAT paimon, CREATE)")
    db.execute(f"COPY {ROW} TO '{store.root}/shop.db/t' (FORMAT paimon, CATALOG 'lake')")
    assert rows(db) == [*FIRST, ("tue", 4, 40)]


@pytest.mark.parametrize("keeps_order", ["true", "false"])
def test_the_querys_last_row_of_a_key_wins(db, keeps_order):
    db.execute(f"SET threads = 4; SET preserve_insertion_order = {keeps_order}")
    db.execute("CREATE TABLE many AS SELECT 'wed' AS day, range % 50 AS id, range AS n FROM range(300_000) ORDER BY n")
    for query, first in [
        ("FROM many ORDER BY n DESC", 0),
        ("FROM many ORDER BY n", 299_950),
        ("FROM many WHERE n >= 150_000 UNION ALL (FROM many WHERE n < 150_000 ORDER BY n)", 149_950),
    ]:
        db.execute(f"COPY ({query}) TO 'shop.t' (FORMAT paimon)")
        assert rows(db)[3:] == [("wed", id, first + id) for id in range(50)]


def test_a_row_kind_deletes(db):
    db.execute("COPY (SELECT *, '-D' AS _row_kind FROM shop.t WHERE id < 3) TO 'shop.t' (FORMAT paimon)")
    assert rows(db) == FIRST[2:]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("OVERWRITE", FIRST[:2]),
        ('/* , */ "overwrite" TRUE -- false\n', FIRST[:2]),
        ("OVERWRITE, PARTITION {day: 'tue'}", FIRST[:2]),
        ("PARTITION {}, OVERWRITE 1", []),
        ("OPTIONS{'dynamic-partition-overwrite':false},OVERWRITE,", []),
        ("OVERWRITE false", FIRST),
        ("APPEND", FIRST),
        ("OPTIONS {'commit.user-prefix': ', OVERWRITE, '} /* OVERWRITE */", FIRST),
    ],
)
def test_overwriting(db, options, kept):
    query = f"(SELECT COLUMNS(*) FROM {ROW} AS overwrite WHERE 'TO (OVERWRITE)' SIMILAR TO ('.*'))"
    db.execute(f"SELECT 1; COPY {query} TO 'shop.t' WITH (FORMAT paimon, {options}); SELECT 2")
    assert rows(db) == [*kept, ("tue", 4, 40)]


def test_no_rows_empty_a_partition_or_create_a_table(catalog, db):
    db.execute("COPY (FROM shop.t LIMIT 0) TO 'shop.t' (FORMAT paimon, OVERWRITE, PARTITION {day: 'mon'})")
    db.execute("COPY (FROM shop.t LIMIT 0) TO 'shop.none' (FORMAT paimon, CREATE)")
    assert (rows(db), catalog.table("shop.none").schema.names) == (FIRST[2:], ["day", "id", "n"])


def test_creating(catalog, db):
    options = "CREATE, PRIMARY_KEY (day, id), PARTITION_KEYS day, OPTIONS {bucket: 3}, COMMENT 'new'"
    for query in (ROWS, ROW):
        db.execute(f"COPY {query} TO 'new.t' (FORMAT paimon, {options})")
    made = catalog.table("new.t").paimon_schema
    assert (made.primary_keys, made.partition_keys, made.options["bucket"]) == (["day", "id"], ["day"], "3")
    assert (made.comment, rows(db, "new.t")) == ("new", [*FIRST, ("tue", 4, 40)])

    db.execute(f"COPY {ROW} TO 'by/path' (FORMAT paimon, CREATE, SCHEMA 'id TINYINT, n DOUBLE, day CHAR(3), x DATE')")
    assert rows(db, "paimon_scan('by/path')") == [(4, 40.0, "tue", None)]


def test_a_name_finds_its_warehouse(catalog, db):
    cpaimon.connect("second").create_table("shop.u", "day STRING, id INT, n INT")
    db.execute(f"CALL paimon_attach('second', 'second'); COPY {ROW} TO 'shop.u' (FORMAT paimon)")
    with pytest.raises(duckdb.Error, match="neither 'lake' nor 'second'"):
        db.execute(f"COPY {ROW} TO 'shop.v' (FORMAT paimon, CREATE)")
    db.execute(f"COPY {ROW} TO 'second.shop.t' (FORMAT paimon, CREATE)")
    with pytest.raises(duckdb.Error, match="both 'lake' and 'second'"):
        db.execute(f"COPY {ROW} TO 'shop.t' (FORMAT paimon)")
    assert rows(db, "second.shop.t") == rows(db, "second.shop.u") == [("tue", 4, 40)]
    assert rows(db, "lake.shop.t") == FIRST


@pytest.mark.parametrize(
    "settings",
    [
        "SET TimeZone = 'Asia/Kolkata'",
        "SET arrow_lossless_conversion = true; SET arrow_output_version = '1.5'; SET arrow_output_list_view = true; "
        "SET produce_arrow_string_view = true; SET arrow_large_buffer_size = true",
    ],
    ids=["zone", "arrow"],
)
def test_every_type_comes_back(db, settings):
    # Those that are left out have values that Paimon cannot hold, and are refused below.
    db.execute(f"""
        {settings};
        CREATE TABLE source AS SELECT * EXCLUDE (hugeint, time, time_ns, tuple),
            TIME '23:59:59.999' AS time, -1e37::HUGEINT AS huge, {{a: [1, NULL]}}::VARIANT AS variant,
            '[1]'::JSON AS json, 'POINT(1 2)'::GEOMETRY('OGC:CRS83') AS placed
        FROM test_all_types();
        COPY source TO 'all.types' (FORMAT paimon, CREATE)""")
    texts = "SELECT COLUMNS(*)::VARCHAR FROM {}"
    found, expected = (db.sql(texts.format(name)).to_arrow_table().to_pydict() for name in ('"all".types', "source"))
    assert found == expected
    shapes = "SELECT typeof(bool), typeof(timestamp_tz_ns), typeof(dec_4_1), typeof(variant), typeof(placed) FROM {}"
    assert db.execute(shapes.format('"all".types')).fetchall() == db.execute(shapes.format("source")).fetchall()


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("(SELECT 'x' AS day, 1 AS id, 1e10 AS n) TO 'shop.t' (FORMAT paimon)", "row 1, column 'n'"),
        ("(SELECT 'x' AS day, NULL AS id) TO 'shop.t' (FORMAT paimon)", "column 'id'.*null"),
        ("(SELECT 'x' AS day, 1 AS id, 1 AS m) TO 'shop.t' (FORMAT paimon, OVERWRITE)", "'m'"),
        ("(SELECT TIME '12:00:00.0001' AS t) TO 'new.t' (FORMAT paimon, CREATE)", "digits would be lost"),
        ("(SELECT TIME '24:00:00' AS t) TO 'shop.new' (FORMAT paimon, CREATE)", "86400 s after midnight"),
        ("(SELECT hugeint FROM test_all_types()) TO './new' (FORMAT paimon, CREATE)", "Could not cast"),
        ("ROW TO 'new.t' (FORMAT paimon, CREATE, PRIMARY_KEY nope)", "nope"),
        ("ROW TO 'new.t' (FORMAT paimon, CREATE, PRIMARY_KEY id, OPTIONS {'bucket': '-2'})", "postpone"),
        ("ROW TO 'shop.t' (FORMAT paimon, CREATE, PRIMARY_KEY id)", "another primary key"),
        ("ROW TO 'shop.t' (FORMAT paimon, OVERWRITE, PARTITION {day: 'mon'})", "not being overwritten"),
        ("ROW TO 'shop.t' (FORMAT paimon, PARTITION {day: 'tue'})", "needs OVERWRITE"),
        ("ROW TO 'shop.t' (FORMAT paimon, PRIMARY_KEY id)", "needs CREATE"),
        ("ROW TO 'shop.t' (FORMAT paimon, OVERWRITE (1 = 2))", "true or false"),
        ("ROW TO 'shop.t' (FORMAT paimon, OVERWRITE true AND false)", "true or false"),
        ("ROW TO 'shop.t' (FORMAT paimon, OVERRIDE)", "no option OVERRIDE"),
        ("ROW TO 'shop.t$files' (FORMAT paimon)", "system table"),
        ("ROW TO 'shop.nope' (FORMAT paimon)", "CREATE makes the table"),
        ("ROW TO 'nope.shop.t' (FORMAT paimon, CREATE)", "no warehouse is attached as 'nope'"),
        ("ROW TO 't' (FORMAT paimon, CREATE)", "names no table"),
        ("ROW TO 'x.paimon'", r"needs \(FORMAT paimon\)"),
    ],
)
def test_a_refusal_leaves_nothing(tmp_path, db, statement, cause):
    before = contents(tmp_path), sorted(tmp_path.glob("*/*"))
    with pytest.raises(duckdb.Error, match=cause):
        db.execute("COPY " + statement.replace("ROW ", f"{ROW} "))
    assert (contents(tmp_path), sorted(tmp_path.glob("*/*"))) == before


@pytest.mark.parametrize("target", ["lake/shop.db/t", "shop.t", "mine"])
@pytest.mark.parametrize(
    "statement",
    [
        "COPY {rows} TO '{target}' (FORMAT paimon, OVERWRITE, PARTITION_BY day)",
        "COPY {rows} TO '{target}' (PARTITIONED BY (day), OVERWRITE, FORMAT paimon)",
        "COPY {rows} TO '{target}' (FORMAT paimon, OVERWRITE, PER_THREAD_OUTPUT)",
        "COPY {rows} TO '{target}' (FORMAT paimon, OVERWRITE, ORDER BY (id))",
        "COPY {rows} TO '{target}' (FORMAT paimon, OVERWRITE, ROW_GROUPS_PER_FILE 1)",
        "COPY {rows} TO '{target}' (FORMAT paimon, USE_TMP_FILE)",
        "EXPLAIN ANALYZE COPY {rows} TO '{target}' (FORMAT paimon, OVERWRITE, PARTITION_BY day)",
        "PREPARE p AS COPY {rows} TO ? (FORMAT paimon, OVERWRITE, PARTITION_BY day); EXECUTE p('{target}')",
        "WITH c AS (COPY {rows} TO '{target}' (FORMAT paimon, OVERWRITE, PARTITION_BY day)) FROM c",
    ],
)
def test_duckdbs_own_options_never_reach_a_file(tmp_path, db, statement, target):
    """With most of these, DuckDB would first delete all that is at the target."""
    Path("shop.t").write_text("mine")
    Path("mine").mkdir()
    Path("mine/notes").write_text("mine")
    before = contents(tmp_path)
    for run in (db.execute, db.sql):
        with pytest.raises(duckdb.Error, match=r"leave out PARTITION_BY|has no option|statement of its own"):
            run(statement.format(rows=ROWS, target=target))
    assert contents(tmp_path) == before


def test_a_file_at_the_target_is_left_alone(tmp_path, db):
    for name in ("shop.t", "tmp_shop.t"):
        Path(name).write_text(name)
    before = contents(tmp_path)
    for target, cause in [("shop.t", "also a file here"), ("./shop.t", "is a file")]:
        with pytest.raises(duckdb.Error, match=cause):
            db.execute(f"COPY {ROW} TO '{target}' (FORMAT paimon, CREATE)")
    assert contents(tmp_path) == before


def test_taking_a_new_table_back_spares_what_its_directory_held(tmp_path, db):
    for name in ("notes", "day=mon/data_0.parquet", "index/page.html", "manifest/cargo", "tag/red", "bucket-0/a.csv"):
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(name)
    before = contents(tmp_path)
    with pytest.raises(duckdb.Error):
        db.execute(f"COPY {ROW} TO './mine' (FORMAT paimon, CREATE, SCHEMA 'day STRING, id DATE, n INT')")
    assert contents(tmp_path) == before


def test_the_writer_keeps_within_duckdbs_memory_limit(catalog, db):
    """With spilling off, each full buffer becomes a file."""
    query = "SELECT range AS id, repeat('x', 1000) AS text FROM range(40_000)"
    options = "CREATE, PRIMARY_KEY id, OPTIONS {bucket: 1, 'write-buffer-spillable': false}"
    for name, limit in [("roomy", "1GB"), ("tight", "100MB")]:
        db.execute(f"SET memory_limit = '{limit}'; COPY ({query}) TO 'shop.{name}' (FORMAT paimon, {options})")
    assert one(db, 'SELECT count(*) FROM shop."roomy$files"') == 1 < one(db, 'SELECT count(*) FROM shop."tight$files"')


def long_query(n):
    return f"(SELECT 'wed' AS day, range AS id, {n} AS n FROM range(1_000_000_000_000))"


@pytest.mark.parametrize("target", ["'shop.t' (OVERWRITE", "'new.t' (CREATE"])
def test_a_query_that_fails_late_leaves_nothing(tmp_path, catalog, db, target):
    before = contents(tmp_path)
    query = long_query("CASE WHEN range < 100_000 THEN 1 ELSE error('late') END")
    with pytest.raises(duckdb.Error, match="late"):
        db.execute(f"COPY {query} TO {target}, FORMAT paimon, {SMALL_FILES})")
    assert (contents(tmp_path), catalog.list_databases()) == (before, ["shop"])


def wait_for_a_file(folder):
    deadline = time.monotonic() + 60
    while not any(Path(folder).glob("day=wed/*/*")) and time.monotonic() < deadline:
        time.sleep(0.01)


def test_an_interrupt_leaves_nothing(tmp_path, db):
    before = contents(tmp_path)
    watcher = threading.Thread(target=lambda: (wait_for_a_file("lake/shop.db/t"), db.interrupt()))
    watcher.start()
    with pytest.raises(duckdb.InterruptException):
        db.execute(f"COPY {long_query(1)} TO 'shop.t' (FORMAT paimon, {SMALL_FILES})")
    watcher.join()
    assert Path("lake/shop.db/t/day=wed").exists() and contents(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_command_leaves_nothing(tmp_path, catalog, number):
    before = contents(tmp_path)
    statement = f"COPY {long_query(1)} TO 'new.t' (FORMAT paimon, CREATE, PARTITION_KEYS day, {SMALL_FILES})"
    with subprocess.Popen([COMMAND, "sql", statement], env=environment(CPAIMON_WAREHOUSE=catalog.warehouse)) as process:
        wait_for_a_file("lake/new.db/t")
        had_files = contents(tmp_path) != before
        process.send_signal(number)
    assert (had_files, process.returncode, contents(tmp_path)) == (True, -number, before)


def test_only_running_writes_and_a_rollback_does_not_undo_it(catalog, db):
    db.execute(f"EXPLAIN COPY {ROW} TO 'new.t' (FORMAT paimon, CREATE)")
    db.execute(f"BEGIN; COPY {ROW} TO 'shop.t' (FORMAT paimon); ROLLBACK")
    assert (catalog.list_databases(), rows(db)) == (["shop"], [*FIRST, ("tue", 4, 40)])


def test_a_prepared_statement_commits_each_time(db):
    statement = "COPY (SELECT 'tue' AS day, ? AS id) TO 'shop.t' (FORMAT paimon, OVERWRITE)"
    db.executemany(statement, [[7], [8]])
    assert rows(db) == [*FIRST[:2], ("tue", 8, None)]


@pytest.mark.parametrize("target", ["shop.t", "lake/shop.db/t", "file:lake/shop.db/t"])
def test_nothing_is_written_without_external_access(db, target):
    db.execute("SET enable_external_access = false")
    with pytest.raises(duckdb.Error, match=r"disabled by configuration|enable_external_access"):
        db.execute(f"COPY {ROW} TO '{target}' (FORMAT paimon)")
    assert rows(db) == FIRST
