"""Values and filters as users give them, in the command and in Python."""

import json
import math
from datetime import date, datetime
from decimal import Decimal

import cpaimon
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support.command import failure, output
from support.modify_model import create

COLUMNS = """id INT NOT NULL, s STRING DEFAULT 'none', short VARCHAR(3), n INT, price DECIMAL(5, 2), ok BOOLEAN,
    day DATE, at TIMESTAMP(0), raw BYTES, tags ARRAY<STRING>, place ROW<x INT, y INT>, `Odd Name` DOUBLE"""


@pytest.fixture(params=[[], ["id"]], ids=["append", "keyed"])
def table(catalog, request):
    made = catalog.create_table("db.t", COLUMNS, primary_keys=request.param)
    made.write([{"id": id, "s": "old", "n": 5} for id in (1, 2)])
    return made


def command(*words):
    return output(*words, CPAIMON_WAREHOUSE="")


TYPED = [
    ("s=paid", "s", "paid"),
    ("S = 'it''s '", "s", "it's "),
    ('s="a, n=1"', "s", "a, n=1"),
    ("s=a=b, c", "s", "a=b, c"),
    ("s='a' or 'b'", "s", "'a' or 'b'"),
    ("s=", "s", ""),
    ("s=null", "s", None),
    ("s='NULL'", "s", "NULL"),
    ("n= NULL ", "n", None),
    ("n='12'", "n", 12),
    ("price=1.5", "price", Decimal("1.50")),
    ("ok=Yes", "ok", True),
    ("day=2024/02/29", "day", date(2024, 2, 29)),
    ("day=DATE '2024-02-29'", "day", date(2024, 2, 29)),
    ("at=2024-02-29T13:00:05", "at", datetime(2024, 2, 29, 13, 0, 5)),
    ("at=timestamp '2024-02-29 13:00:05'", "at", datetime(2024, 2, 29, 13, 0, 5)),
    ("raw=X'00ff'", "raw", b"\x00\xff"),
    ("raw=AP8=", "raw", b"\x00\xff"),
    ('tags=["a", null, "b,n=1"]', "tags", ["a", None, "b,n=1"]),
    ('place={"x": 1}', "place", {"x": 1, "y": None}),
    ("`Odd Name`=-1e3", "Odd Name", -1000.0),
]


def test_a_typed_value_takes_its_columns_type(table):
    other = table.scan(filter="id = 2").to_pylist()
    for typed, name, value in TYPED:
        command("update", table.location, "--set", typed, "--filter", "id = 1")
        assert table.scan(filter="id = 1").to_arrow()[name].to_pylist() == [value], typed
    assert table.scan(filter="id = 2").to_pylist() == other


def test_a_python_value_takes_its_columns_type(table):
    values = {name: value for _, name, value in TYPED} | {"s": " 'null' ", "n": None}
    table.update(values, "id = 1")
    assert table.scan(columns=list(values), filter="id = 1").to_arrow().to_pylist() == [values]
    for bad, words in [({"n": 1.5}, "column 'n'"), ({"n": b"1"}, "column 'n'"), ({"id": None}, "column 'id'")]:
        with pytest.raises(cpaimon.BadValueError, match=words):
            table.update(bad, "id = 1")
    for values, condition in [({}, "true"), ("n = 1", "true"), ({"n": 1}, None), ({"n": 1}, " ")]:
        with pytest.raises(cpaimon.InvalidArgumentError):
            table.update(values, condition)


def test_now_is_a_value(catalog):
    table = catalog.create_table("db.t", "at TIMESTAMP(0), day DATE")
    table.write([{"at": None}])
    command("update", table.location, "--set", "at=now()", "--set", "day=current_date", "--filter", "true")
    assert table.scan(filter="at BETWEEN now() - INTERVAL 1 HOUR AND now() AND day > '2024-01-01'").count() == 1


def test_a_wrong_call_changes_nothing(table):
    for typed, status, words in [
        ("n=1.5", 1, "column 'n'"),
        ("n=n + 1", 1, "column 'n'"),
        ("n=", 1, "column 'n'"),
        ("short=long", 1, "column 'short'"),
        ("price=1.234", 1, "column 'price'"),
        ("at=2024-02-29 13:00:05.5", 1, "column 'at'"),
        ("day=01/02/2024", 1, "column 'day'"),
        ("id=NULL", 1, "NOT NULL"),
        ("s=a, n=1", 2, "seems to set the column 'n' too"),
        ("prise=1", 2, "did you mean 'price'"),
        ("place.x=1", 2, "only be set whole"),
        ("s", 2, "COLUMN=VALUE"),
    ]:
        assert words in failure(
            status, "update", table.location, "--set", typed, "--filter", "true", CPAIMON_WAREHOUSE=""
        ), typed
    for status, words, *call in [
        (2, "--filter true", "delete", table.location),
        (2, "a filter is required", "delete", table.location, "--filter", ""),
        (2, "needs --set", "update", table.location, "--filter", "true"),
        (2, "twice", "update", table.location, "--set", "n=1", "--set", "N=2", "--filter", "true"),
        (1, "nope", "delete", table.location, "--filter", "nope = 1"),
        (2, "system table", "delete", f"{table.location}$files", "--filter", "true"),
        (2, "format", "delete", table.location, "--filter", "true", "--format", "nope"),
    ]:
        assert words in failure(status, *call, CPAIMON_WAREHOUSE=""), call
    assert table.snapshot().id == 1


def test_the_command_says_what_it_did(catalog):
    table = create(catalog, "append")
    table.write([{"part": id % 2, "id": id} for id in range(6)])
    path = table.location
    assert command("delete", path, "--where", "id < 2", "--dry-run") == f"Would delete 2 rows of {path}\n"
    assert command("delete", path, "--filter", "id = 9") == f"Did not change {path}: no row matches\n"
    assert command("update", path, "--set", "n=1", "--filter", "id = 0") == f"Updated 1 row of {path}: snapshot 2\n"
    assert (
        command("delete", path, "--filter", "part = 1")
        == f"Deleted 3 rows of {path}, with 1 whole partition: snapshot 3\n"
    )
    summary = command("delete", path, "--filter", "id > 0", "--filter", "id < 4", "--format", "jsonl")
    assert json.loads(summary) == {"snapshot_id": 4, "rows": 1, "partitions": 0}


def test_a_branch_is_changed_alone(catalog):
    table = create(catalog, "fixed")
    table.write([{"part": 1, "id": id} for id in range(3)])
    table.create_branch("trial")
    command("delete", table.location, "--branch", "trial", "--filter", "id = 0")
    table.delete(pc.field("id") == 1, options={"branch": "trial"})
    assert (table.scan().count(), table.scan(branch="trial").count()) == (3, 1)


@pytest.mark.parametrize(
    ("keys", "options", "column", "words"),
    [
        (["part", "id"], {}, "id", "is in the primary key"),
        (["part", "id"], {}, "part", "is in the primary key"),
        (["id"], {"merge-engine": "partial-update"}, "part", "merge engine other than deduplicate"),
        (["id"], {"ignore-delete": "true"}, "part", "ignores deletes"),
        ([], {"query-auth.enabled": "true"}, "n", "query-auth"),
    ],
)
def test_what_cannot_be_exact_is_refused(catalog, keys, options, column, words):
    table = catalog.create_table(
        "db.t", "part INT, id INT, n INT", primary_keys=keys, partition_keys=["part"], options=options
    )
    with pytest.raises(cpaimon.UnsupportedError, match=words):
        table.update({column: 1}, "true")


x, s, f = pc.field("x"), pc.field("s"), pc.field("f")
EXPRESSIONS = [
    x < 2,
    ~(x < 2) | (s == "a"),
    ~((x == 1) & s.is_valid()),
    x == pa.scalar(None, pa.int32()),
    x.isin([1, None]),
    ~x.isin([1, None]),
    ~x.isin([1]),
    ~x.isin(pa.array([], pa.int32())),
    f > 0.5,
    ~(f >= 1.0),
    ~(f < 1.0),
    f != 1.0,
    f.is_nan(),
    ~pc.starts_with(s, "%"),
    pc.if_else(x == 1, s == "a", f.is_null()),
    pc.scalar(True),
]


def test_a_pyarrow_expression_matches_the_rows_that_a_scan_gives(catalog):
    table = catalog.create_table("db.t", "id INT, x INT, s STRING, f DOUBLE, hit INT")
    values = [(a, b, c) for a in (1, 2, None) for b in ("a", "%b", None) for c in (0.0, 1.0, math.nan, None)]
    table.write([{"id": id, "x": a, "s": b, "f": c} for id, (a, b, c) in enumerate(values)])
    for number, expression in enumerate(EXPRESSIONS):
        table.update({"hit": number}, expression)
        ids = [table.scan(columns=["id"], filter=way).to_pylist() for way in (expression, f"hit = {number}")]
        assert ids[0] == ids[1], expression
    with pytest.raises(cpaimon.UnsupportedError, match="must be SQL text"):
        table.delete((x == 1) & (x + 1 == 3))
    with pytest.raises(cpaimon.NotFoundError, match="did you mean 'hit'"):
        table.delete(pc.field("hits") == 1)
