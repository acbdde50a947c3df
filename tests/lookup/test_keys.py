"""Keys as users give them in Python."""

import math
import pickle
import uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import cpaimon
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

MOMENT = datetime(2024, 2, 29, 12, 30, 1, 500_000)
TOKYO = timezone(timedelta(hours=9))
UUID = uuid.UUID(int=7)

# The type and its stored key; spellings of that key; near misses; and values of a wrong kind.
CASES = [
    (
        "TINYINT",
        7,
        [7, "7", " 7 ", "+7.0", 7.0, Decimal("7.00"), np.int8(7), np.uint64(7), pa.scalar(7)],
        [7 + 256, 7 + 2**64, 7 - 2**64, 7 + 2**200, 7.4, "6.9", Decimal("7.001"), math.inf, math.nan, None, pd.NA],
        ["seven", "", True, b"7", date(1970, 1, 8), [[7]], object()],
    ),
    ("BIGINT", 2**63 - 1, [str(2**63 - 1)], [2**63, float(2**63), 10**5000], ["0x7f"]),
    ("BIGINT", -(2**63), [float(-(2**63))], [-(2**63) - 1, 2**63], []),
    ("DECIMAL(5, 2)", Decimal("12.00"), [12, "12", 12.0, "1.2e1"], ["12.004", 11.999, 1200, 10**40], ["12,0"]),
    ("DECIMAL(38, 1)", Decimal("0.1"), [0.1, "0.10"], [0.14, Decimal("NaN")], [time(1)]),
    ("FLOAT", 0.1, [0.1, "0.1", np.float32(0.1), "0.10000000149011612"], [0.100000001, "0.100000001"], ["x"]),
    ("DOUBLE", float(2**53), [2**53, str(2**53)], [2**53 + 1, str(2**53 + 1)], []),
    ("DOUBLE", math.inf, ["Infinity", Decimal("Infinity")], ["1e999", 10**400, -math.inf], []),
    ("DOUBLE", 0.0, [0, "0"], [-0.0, "-0.0", "1e-999"], []),
    ("DOUBLE", math.nan, [-math.nan, "NaN"], [0.0], []),
    ("BOOLEAN", True, ["TRUE", 1, "1", np.True_], [False, "false"], ["maybe", 2, 1.0]),
    ("VARCHAR(3)", "007", [np.str_("007")], ["7", "007 ", "0077", "007\0"], [7, 2**70, b"007", Decimal(7), "\ud800"]),
    ("STRING", "2024-02-29", [], [""], [date(2024, 2, 29)]),
    ("STRING", "a\ufffd", [], ["b\ufffd"], []),
    ("STRING", str(UUID), [UUID], [], []),
    ("BYTES", b"a\0", [bytearray(b"a\0"), memoryview(b"a\0"), "a\0"], [b"a", b"a\0\1"], [97]),
    (
        "DATE",
        date(2024, 2, 29),
        ["2024-02-29", "2024/2/29", datetime(2024, 2, 29), np.datetime64("2024-02-29"), pd.Timestamp("2024-02-29")],
        [MOMENT, "2024-02-29 00:00:01", pd.NaT],
        [19782, "2023-02-29", time(0)],
    ),
    ("TIME", time(1, 2, 3, 4000), ["01:02:03.004"], [time(1, 2, 3, 4001)], [3723004, MOMENT]),
    ("TIMESTAMP(0)", datetime(2024, 2, 29), [date(2024, 2, 29)], ["2024-02-29 00:00:00.4", MOMENT], [0]),
    (
        "TIMESTAMP(3) WITH LOCAL TIME ZONE",
        MOMENT.replace(tzinfo=timezone.utc),
        [MOMENT, "2024-02-29T21:30:01.5+09:00", (MOMENT + timedelta(hours=9)).replace(tzinfo=TOKYO)],
        [MOMENT + timedelta(microseconds=1), MOMENT.replace(tzinfo=TOKYO)],
        [1709209801500],
    ),
    (
        "TIMESTAMP(9)",
        pd.Timestamp("2024-02-29 00:00:00.000000001"),
        [np.datetime64("2024-02-29T00:00:00.000000001")],
        [datetime(2024, 2, 29), datetime(9999, 1, 1)],
        [],
    ),
]


@pytest.mark.parametrize(("kind", "stored", "same", "absent", "wrong"), CASES, ids=[case[0] for case in CASES])
def test_spellings_of_a_key(create, kind, stored, same, absent, wrong):
    table = create(f"k {kind}, v INT", ["k"], options={"bucket": 3})
    table.write([{"k": stored, "v": 1}])
    lookup = table.lookup(["v"])
    assert [lookup.get(key) for key in [stored, *same]] == [{"v": 1}] * (1 + len(same))
    assert [lookup.get(key) for key in absent] == [None] * len(absent)
    assert lookup.get_many([*absent, stored, *same]).num_rows == 1 + len(same)
    for key in wrong:
        with pytest.raises(cpaimon.InvalidArgumentError, match="'k'"):
            lookup.get(key)
        with pytest.raises(cpaimon.InvalidArgumentError, match="'k'"):
            lookup.get_many([stored, key])


def test_the_two_zeros_are_two_keys_also_where_a_scan_answers(create):
    table = create("k DOUBLE, name STRING, v INT", ["k", "name"])
    table.write(
        [{"k": -0.0, "name": name, "v": 1} for name in ("both", "one\ufffd")] + [{"k": 0.0, "name": "both", "v": 2}]
    )
    keys = [(0.0, "both"), (-0.0, "both"), (0.0, "one\ufffd"), (-0.0, "one\ufffd")]
    table.create_branch("older", empty=True)
    for options in ({}, {"scan.fallback-branch": "older"}):
        assert table.lookup(["v"], options=options).get_many(keys)["v"].to_pylist() == [2, 1, 1]
        assert str(table.lookup(["k"], options=options).get(keys[0])) == "{'k': 0.0}"


def test_whole_seconds_that_hide_milliseconds(create):
    table = create("k TIMESTAMP(3), id INT, v INT", ["k", "id"], options={"bucket": 1})
    times = ["2024-01-01 00:00:00", "2024-01-01 00:00:01.2", "2024-01-01 00:00:01.7", "2024-01-01 00:00:02"]
    for v in (1, 2):
        table.write([{"k": k, "id": -at, "v": v} for at, k in enumerate(times)])
    schema = Path(table.location, "schema/schema-0")
    schema.write_text(schema.read_text().replace("TIMESTAMP(3)", "TIMESTAMP(0)"))
    table = cpaimon.open_table(table.location)
    rows = table.scan().to_arrow()
    assert (rows.num_rows, table.lookup().get_many(rows)) == (4, rows)


@pytest.fixture
def pairs(create):
    table = create("v INT, id INT, region STRING", ["region", "id"], ["region"])
    table.write([{"region": region, "id": i, "v": v + i} for region, v in [("eu", 10), ("us", 20)] for i in (1, 2)])
    return table.lookup(["v"])


def test_forms_of_many_keys(pairs):
    keys = pa.table({"id": [2, 9, 1, None, 2], "other": [0] * 5, "Region": ["us", "us", "eu", "eu", "us"]})
    forms = [
        keys,
        pa.concat_tables([keys[:2], keys[2:]]),
        pa.concat_tables([keys, keys]).combine_chunks()[5:],
        keys.to_batches()[0],
        keys.to_reader(),
        keys.to_struct_array(),
        keys.to_pandas(),
        pl.from_arrow(keys),
        pa.table({"a": keys["Region"].dictionary_encode(), "b": keys["id"].cast(pa.string())}),
        pd.DataFrame({"region": ["us", "eu", "us"], "id": ["2", 1, Decimal(2)]}),
        [("us", 2), ["eu", 1], {"id": 2, "region": "us"}],
        zip(["us", "eu", "us"], [2, 1, 2], strict=True),
    ]
    assert [pairs.get_many(form)["v"].to_pylist() for form in forms] == [[22, 11, 22]] * len(forms)
    assert pairs.get_many([]) == pairs.get_many(keys[:0]) == pairs.schema.empty_table()


def test_forms_of_many_single_keys(create):
    table = create()
    table.write([{"id": i, "v": str(i)} for i in range(4)])
    ids = [3, 9, 1]
    forms = [tuple(ids), iter(ids), np.array(ids), pa.array(ids, pa.uint8()), pa.chunked_array([ids[:1], ids[1:]])]
    forms += [pd.Series(ids), pl.Series(ids), pa.array([3, 2**64 - 1, 1], pa.uint64()), [(3,), (1,)], range(3, 0, -2)]
    forms += [pa.array([3, 10**60 + 2, 1], pa.decimal256(70, 0)), np.array([[3], [1]])]
    assert [table.lookup().get_many(form)["v"].to_pylist() for form in forms] == [["3", "1"]] * len(forms)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda lookup: lookup.get("eu"), r"2 columns \(region, id\), but 1 value was given"),
        (lambda lookup: lookup.get(("eu", 1, 2)), "3 values were given"),
        (lambda lookup: lookup.get((1, "eu")), "'region' takes text, not a number"),
        (lambda lookup: lookup.get({"id": 1}), "lacks the column 'region'"),
        (lambda lookup: lookup.get_many(["eu", 1]), "1 value was given"),
        (lambda lookup: lookup.get_many("eu"), "must be a list"),
        (lambda lookup: lookup.get_many(7), "must be a list"),
        (lambda lookup: lookup.get_many(pa.array([1])), "1 column was given"),
        (lambda lookup: lookup.get_many(pa.table({"id": [1], "x": ["eu"]})), "lack the column 'region'"),
        (lambda lookup: lookup.get_many(pa.table({"id": [[1]], "region": ["eu"]})), "Arrow type"),
    ],
)
def test_a_wrong_key_is_named(pairs, call, words):
    with pytest.raises(cpaimon.InvalidArgumentError, match=words):
        call(pairs)
    assert pairs.get(("eu", 2)) == {"v": 12}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_staleness": -1}, "max_staleness"),
        ({"max_staleness": math.nan}, "max_staleness"),
        ({"max_staleness": "5"}, "with a unit"),
        ({"max_staleness": "soon"}, "with a unit"),
        ({"cache_size": "big"}, "cache_size"),
        ({"cache_dir": "s3://lake/cache"}, "local disk"),
        ({"cache_dir": "", "cache_size": 0}, "no room"),
        ({"options": {"incremental-between": "0,1"}}, "one snapshot"),
    ],
)
def test_wrong_settings(create, settings, words):
    table = create()
    table.write([{"id": 1}])
    with pytest.raises(cpaimon.InvalidArgumentError, match=words):
        table.lookup(**settings)


def test_only_key_tables_have_lookups(create):
    for table in (create(keys=(), options={"bucket": -1}), create().system_table("audit_log")):
        with pytest.raises(cpaimon.InvalidArgumentError, match="no primary key"):
            table.lookup()


def test_no_columns_tell_whether_a_key_is_there(create):
    table = create()
    table.write([{"id": 1}])
    lookup = table.lookup([])
    assert (lookup.get(1), lookup.get(2), lookup.get_many([1, 2, 1]).num_rows) == ({}, None, 2)


def test_a_closed_lookup_says_so(pairs):
    with pairs:
        rows = pairs.get_many([("eu", 1)])
    pairs.close()
    for call in (lambda: pairs.get(("eu", 1)), lambda: pairs.get_many([])):
        with pytest.raises(cpaimon.InvalidArgumentError, match="closed"):
            call()
    with pytest.raises(TypeError, match="cache_dir"):
        pickle.dumps(pairs)
    assert rows.to_pylist() == [{"v": 11}]
