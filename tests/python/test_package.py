import gc
import json
import pickle
import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import cpaimon
import duckdb
import polars as pl
import pyarrow as pa
import pytest
from support.command import environment, output
from support.paths import BUILD, EXAMPLE_WAREHOUSE, ROOT, WAREHOUSE


def run_python(script):
    variables = environment(PYTHONPATH=BUILD / "python", SUITE=WAREHOUSE)
    return subprocess.check_output([sys.executable, "-W", "ignore", "-c", script], env=variables, text=True, timeout=60)


def test_catalog_and_table(orders):
    catalog = cpaimon.connect(options={"warehouse": EXAMPLE_WAREHOUSE}, threads=1, memory_limit="256MB")
    assert (catalog.list_databases(), catalog.list_tables("shop")) == (["shop"], ["orders", "visits"])
    assert (orders.primary_keys, catalog.table("shop.visits").partition_keys) == (["id"], ["day"])
    assert orders.fields[3] == cpaimon.Field(3, "amount", "DECIMAL(10, 2)", True, None, [])
    assert orders.load_schema() == orders.load_schema(0) == orders.paimon_schema
    assert orders.snapshot().time == datetime(2024, 10, 2, 23, tzinfo=timezone.utc)
    assert orders.snapshot(tag="q3") == orders.snapshot("earliest") == orders.snapshot(1)
    assert cpaimon.open_table(orders.location).system_table("snapshots").scan().count() == 3


def test_scan(orders):
    scan = orders.scan(columns=["id", "amount"], filter="amount > 100", limit=2, key_order=True)
    assert (
        scan.to_pylist() == list(scan) == [{"id": 1, "amount": Decimal("349")}, {"id": 4, "amount": Decimal("129.5")}]
    )
    assert scan.to_reader().read_all() == scan.to_arrow() == pa.table(scan)
    assert (scan.count(), scan.snapshot_id, scan.stats["rows"]) == (2, 3, 2)
    assert pl.DataFrame(scan).rows(named=True) == scan.to_pylist()
    assert duckdb.sql("select count(*) from scan a, scan b").fetchall() == [(4,)]
    assert max(map(len, orders.scan(snapshot=1, batch_rows=3).to_batches())) == 3
    assert orders.scan(["id"]).schema.names == ["id"] != orders.scan(["item"]).schema.names
    assert orders.scan(columns=[]).to_arrow().num_rows == 7


@pytest.mark.parametrize(
    "travel",
    [
        {"snapshot": 1},
        {"tag": "q3"},
        {"options": {"scan.snapshot-id": 1}},
        {"as_of": "2024-10-01 12:00"},
        {"as_of": date(2024, 10, 1)},
        {"as_of": datetime(2024, 10, 2, 7, tzinfo=timezone(timedelta(hours=9)))},
        {"as_of": 1727740800000},
    ],
)
def test_time_travel(orders, travel):
    assert orders.scan(**travel).snapshot_id == 1


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"columns": ["amuont"]}, cpaimon.NotFoundError, "amount"),
        ({"columns": [1]}, cpaimon.InvalidArgumentError, "must be a str"),
        ({"filter": "id >"}, cpaimon.InvalidArgumentError, "filter"),
        ({"filter": "id = 1\0 AND FALSE"}, cpaimon.InvalidArgumentError, "NUL"),
        ({"filter": pl.col("id") > 1}, cpaimon.InvalidArgumentError, "SQL text or a pyarrow expression"),
        ({"limit": -1}, cpaimon.InvalidArgumentError, "limit"),
        ({"limit": 1.5}, cpaimon.InvalidArgumentError, "limit"),
        ({"snapshot": 1, "tag": "q3"}, cpaimon.InvalidArgumentError, "only one"),
        ({"snapshot": 9}, cpaimon.NotFoundError, "9"),
        ({"options": {"scan.snapshot_id": 1}}, cpaimon.InvalidArgumentError, "scan.snapshot-id"),
    ],
)
def test_a_wrong_request(orders, arguments, error, words):
    with pytest.raises(error, match=words):
        orders.scan(**arguments)


def test_a_failure_while_reading_keeps_its_type(growing):
    scan = cpaimon.open_table(growing.directory).scan()
    for file in growing.directory.glob("bucket-0/*"):
        file.write_bytes(bytes(file.stat().st_size))
    with pytest.raises(cpaimon.CorruptError, match=r"\.parquet"):
        scan.to_reader().read_all()


def test_warnings_blame_the_caller_and_can_be_errors(orders):
    with pytest.warns(cpaimon.ReadWarning, match="no.such.option") as caught:
        orders.scan(options={"no.such.option": True})
    assert caught[0].filename == __file__
    with warnings.catch_warnings(), pytest.raises(cpaimon.ReadWarning):
        warnings.simplefilter("error")
        orders.scan(options={"no.such.option": True})
    assert orders.scan().count() == 7


def test_a_scan_stays_on_its_snapshot(growing):
    table = cpaimon.open_table(growing.directory)
    scan = table.scan()
    saved, frame, relation = pickle.dumps(scan), scan.to_polars(), scan.to_duckdb()
    growing.commit()
    assert table.scan().count() == 7
    assert [scan.count(), pickle.loads(saved).count(), len(frame.collect()), len(relation.fetchall())] == [5] * 4


def test_splits(suite):
    scan = suite.table("append.partitioned").scan()
    plan = scan.plan()
    assert len(plan) > 2 and plan[-1] == plan[1:][-1] == list(plan)[-1]
    assert sum(file.rows for split in plan for file in split.files) == scan.count()
    parts = pickle.loads(pickle.dumps((plan[:2], plan[2:])))
    assert pa.concat_tables(scan.to_arrow(part) for part in parts) == scan.to_arrow()
    assert scan.to_arrow([]) == scan.schema.empty_table()
    assert scan.count(plan[0]) == plan[0].stored_rows
    with pytest.raises(IndexError):
        plan[len(plan)]
    with pytest.raises(cpaimon.Error):
        cpaimon.Split.from_bytes(plan[0].to_bytes()[:-3])


def test_manifest_cache_stats(growing):
    catalog = cpaimon.connect(growing.warehouse, {"scan.manifest-entry-cache.max-snapshots": 2})
    table = catalog.table("shop.orders")
    table.scan().plan()
    table.scan().plan()
    growing.commit()
    table.scan().plan()
    stats = catalog.manifest_cache_stats()
    assert (stats.misses, stats.hits, stats.roll_forwards, stats.snapshots) == (1, 1, 1, 2)
    assert stats.bytes > 0 and stats == table.manifest_cache_stats()


def test_batches_outlive_everything_and_threads_share_a_scan():
    scan = cpaimon.connect(WAREHOUSE).table("merge.many_runs").scan()
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(cpaimon.Scan.to_arrow, [scan] * 8))
    batches = scan.to_batches()
    del scan
    gc.collect()
    assert tables == [pa.Table.from_batches(list(batches))] * 8


def test_pandas_keeps_integers_exact(suite):
    scan = suite.table("append.numbers").scan()
    frame, table = scan.to_pandas(), scan.to_arrow()
    name = next(field.name for field in table.schema if field.type == pa.int64() and table[field.name].null_count)
    assert str(frame[name].dtype) == "Int64"
    assert pa.array(frame[name]).to_pylist() == table[name].to_pylist()


def test_variants_as_json(suite):
    table = suite.table("modern.variant")
    names = [field.name for field in table.fields if field.type.startswith("VARIANT")]
    printed = output("read", "modern.variant", "-w", WAREHOUSE, "-f", "jsonl").split("\n")[:-1]
    rows = table.scan(variants="json").to_pylist()
    assert names and len(rows) == len(printed)
    for row, line in zip(rows, printed):
        assert [json.loads(row[name] or "null") for name in names] == [json.loads(line)[name] for name in names]


def test_nested_variants_as_json():
    from cpaimon._variants import field_as_json, values_as_json

    parts = pa.struct([pa.field(name, pa.binary(), nullable=False) for name in ("metadata", "value")])
    variant = pa.field("v", parts, metadata={"ARROW:extension:name": "arrow.parquet.variant"})
    field = pa.field("m", pa.map_(pa.string(), pa.struct([variant, ("l", pa.list_(variant))])))
    seven = {"metadata": b"\x01\x00\x00", "value": b"\x0c\x07"}
    values = pa.array([[], [("a", {"v": seven, "l": [None, seven]}), ("b", None)], None], field.type)[1:]
    converted = values_as_json(values, field)
    assert converted.type == field_as_json(field).type
    assert converted.to_pylist() == [[("a", {"v": "7", "l": [None, "7"]}), ("b", None)], None]


def test_views_show_text_as_text(growing):
    schema = growing.directory / "schema/schema-0"
    schema.write_text(schema.read_text().replace('"city"', '"<script>\\u001b"'))
    table = cpaimon.open_table(growing.directory)
    assert re.search(r"\n  id +BIGINT NOT NULL  \(primary key\)", repr(table)) and "\x1b" not in repr(table)
    assert repr(table.scan(["id"], "id > 1", 3)).endswith("at snapshot 1; columns id; where id > 1; limit 3>")
    for page in (table._repr_html_(), table.scan()._repr_html_()):
        assert "&lt;script&gt;" in page and "<script>" not in page
    assert "<td>349.00</td>" in table.scan()._repr_html_()


def test_it_imports_nothing_heavy_and_says_what_is_missing():
    shown = run_python("""
import sys
before = set(sys.modules)
import cpaimon
scan = cpaimon.connect().table("shop.orders").scan()
heavy = {"pyarrow", "typing", "json", "re", "inspect"} - before
print(scan.count(), len(scan.plan()), sorted(heavy & set(sys.modules)))
sys.modules["pyarrow"] = None
try:
    scan.to_arrow()
except ImportError as error:
    print(error)
""")
    assert shown == "7 1 []\nthis call needs pyarrow: pip install 'cpaimon[pyarrow]'\n"


def test_it_works_after_fork():
    shown = run_python("""
import os, cpaimon
scan = cpaimon.connect(os.environ["SUITE"], threads=4).table("append.many_files").scan()
rows = scan.to_arrow()
unfinished = scan.to_batches()
next(unfinished)
for _ in range(3):
    if os.fork() == 0:
        del unfinished
        os._exit(0 if scan.to_arrow() == rows else 1)
    print(os.wait()[1], end="")
""")
    assert shown == "000"


def test_the_versions_agree():
    assert f'version = "{cpaimon.__version__}"' in (ROOT / "pyproject.toml").read_text()
