"""On seeded random tables and histories, a lookup that follows the table equals the scan."""

import os
import random

import pyarrow as pa
import pytest
from support.lookups import check_lookup, check_single_keys
from support.random_columns import random_column, random_table

SEED = int(os.environ.get("CPAIMON_TEST_SEED", "0"))
EFFORT = int(os.environ.get("CPAIMON_TEST_EFFORT", "1"))

KEY_TYPES = [
    pa.int64(),
    pa.string(),
    pa.int8(),
    pa.int16(),
    pa.int32(),
    pa.bool_(),
    pa.float32(),
    pa.float64(),
    pa.binary(),
    pa.decimal128(9, 2),
    pa.decimal128(38, 10),
    pa.date32(),
    pa.time32("ms"),
    pa.timestamp("s"),
    pa.timestamp("ms"),
    pa.timestamp("us", "UTC"),
    pa.timestamp("ns"),
]
NESTED_TYPES = [
    pa.list_(pa.string()),
    pa.map_(pa.int32(), pa.list_(pa.float64())),
    pa.struct([("a", pa.decimal128(30, 3)), ("b", pa.struct([("c", pa.bool_()), ("d", pa.binary())]))]),
]
ENGINES = [
    {},
    {"sequence.field": "n"},
    {"ignore-delete": True},
    {"deletion-vectors.enabled": True},
    {"changelog-producer": "lookup"},
    {"merge-engine": "first-row", "ignore-delete": True},
    {"merge-engine": "partial-update", "partial-update.remove-record-on-delete": True},
    {"merge-engine": "partial-update", "fields.n.sequence-group": "a,b"},
    {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"},
    {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum", "deletion-vectors.enabled": True},
]
LAYOUTS = ["fixed", "partitioned", "dynamic", "bucket-key"]


def random_case(create, rng, number):
    key_fields = [pa.field("k", KEY_TYPES[number % len(KEY_TYPES)], False)]
    layout, options = rng.choice(LAYOUTS), dict(ENGINES[number % len(ENGINES)])
    if layout in ("partitioned", "bucket-key") or rng.random() < 0.3:
        key_fields.insert(rng.randrange(2), pa.field("p", pa.int8(), False))
    values = [("n", pa.int32()), ("a", rng.choice(KEY_TYPES)), ("b", rng.choice(KEY_TYPES + NESTED_TYPES * 4))]
    options |= {"bucket": rng.choice([1, 2, 5]), "write-only": False, "target-file-size": rng.choice(["2kb", "1mb"])}
    if layout == "dynamic":
        options |= {"bucket": -1, "dynamic-bucket.target-row-num": 60}
    elif layout == "bucket-key":
        options["bucket-key"] = "k"
    schema = pa.schema([*key_fields, *values])
    table = create(schema, [field.name for field in key_fields], ["p"] if layout == "partitioned" else [], options)
    keys = [random_column(rng, field, 300) for field in key_fields]
    if "p" in schema.names:
        keys[schema.names.index("p")] = pa.array([rng.randrange(3) for _ in range(300)], pa.int8())
    return table, pa.table(keys, schema=pa.schema(key_fields)), pa.schema(values), options


@pytest.mark.parametrize("number", range(20 * EFFORT))
def test_every_key_after_every_change(create, tmp_path, number):
    rng = random.Random(f"{SEED} {number}")
    table, keys, values, options = random_case(create, rng, number)
    settings = rng.choice([{}, {"cache_dir": tmp_path / "cache"}, {"memory_limit": "64KB"}])
    lookup = table.lookup(max_staleness=0, **settings)
    assert lookup.get_many(keys).num_rows == 0
    takes_deletes = "fields.n.aggregate-function" not in options and "fields.n.sequence-group" not in options
    for step in range(5):
        picked = keys.take([rng.randrange(keys.num_rows) for _ in range(rng.choice([3, 150]))])
        rows = pa.table([*picked.columns, *random_table(rng, values, picked.num_rows).columns], lookup.schema.names)
        if takes_deletes and step > 0:
            rows = rows.append_column("_row_kind", [rng.choices(["+I", "+U", "-D"], k=rows.num_rows)])
        table.write(rows)
        if rng.random() < 0.2:
            table.compact(full=True)
        check_lookup(lookup, table.scan().to_arrow(), [keys])
    scanned = table.scan().to_arrow()
    check_single_keys(lookup, scanned[:40])
    check_lookup(table.lookup(["b", "n"], **settings), scanned, [keys])


@pytest.mark.parametrize("settings", [{}, {"memory_limit": "1MB"}], ids=["in memory", "on disk"])
@pytest.mark.parametrize("options", [{}, {"deletion-vectors.enabled": True}], ids=["merged", "deletion vectors"])
def test_files_of_several_blocks(create, options, settings):
    table = create("name STRING, id INT, v BIGINT", ["name", "id"], options=options | {"write-only": False})

    def rows(numbers, v):
        return pa.table({"name": [f"n{i // 7}" for i in numbers], "id": numbers, "v": [i * v for i in numbers]})

    table.write(rows(range(0, 100_000, 2), 1))
    table.write(rows(range(0, 100_000, 5), -3))
    table.delete("id BETWEEN 32000 AND 33500")
    check_lookup(table.lookup(**settings), table.scan().to_arrow(), [rows(range(-7, 100_020, 13), 0)])


def test_large_values_get_smaller_blocks(create):
    table = create("id INT, v STRING, items ARRAY<BIGINT>")
    rows = [{"id": i, "v": str(i) * (200_000 if i % 9 == 0 else 3), "items": [i] * (i % 3 * 2000)} for i in range(90)]
    table.write(pa.Table.from_pylist(rows))
    check_lookup(table.lookup(memory_limit="16MB"), table.scan().to_arrow())


def test_evolved_schemas(create):
    table = create("id INT, a INT, b STRING, r ROW<x INT, y STRING>")
    table.write([{"id": i, "a": i, "b": str(i), "r": {"x": i, "y": "y"} if i % 2 else None} for i in range(6)])
    with table.alter() as changes:
        changes.set_type("a", "DECIMAL(20, 1)").drop_column("b").add_column("b", "DATE").rename_column("r.x", "z")
    table.write([{"id": i, "a": "0.5", "b": "2024-02-29"} for i in range(4, 8)])
    check_lookup(table.lookup(), table.scan().to_arrow())
    assert table.lookup(["r.z", "b"]).get_many([0, 1]).to_pydict() == {"r.z": [None, 1], "b": [None, None]}
