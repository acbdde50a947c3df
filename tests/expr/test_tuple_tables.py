"""Lists of tuples on dictionary-encoded and plain columns, against SQL's definition."""

from decimal import Decimal
from random import Random

import cpaimon
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from support.paimon_files import write_append_table

ROWS = 70_001  # More than one batch.
# Each column's types, the values that it has, and the share of nulls.
COLUMNS = {
    "status": ("STRING", pa.string(), ["", "open", "paid", "a long name for a status"], 0),
    "city": ("STRING", pa.string(), [f"city {i}" for i in range(300)], 0.1),
    "n": ("INT", pa.int32(), list(range(-3, 9)), 0.05),
    "price": ("DECIMAL(9, 2)", pa.decimal128(9, 2), [Decimal(i) / 4 for i in range(6)], 0),
    "ratio": ("DOUBLE", pa.float64(), [0.0, 0.5, -2.0], 0.3),
    "flag": ("BOOLEAN", pa.bool_(), [False, True], 0.2),
}
WRITERS = {
    "dictionary.parquet": lambda rows, path: pa.parquet.write_table(rows, path, data_page_size=4096),
    "plain.parquet": lambda rows, path: pa.parquet.write_table(rows, path, use_dictionary=False),
    "dictionary.orc": lambda rows, path: pa.orc.write_table(rows, path, dictionary_key_size_threshold=1),
    "plain.orc": pa.orc.write_table,
}


@pytest.fixture(scope="module")
def columns():
    rng = Random(1)
    return {"id": list(range(ROWS))} | {
        name: [None if rng.random() < nulls else value for value in rng.choices(values, k=ROWS)]
        for name, (_, _, values, nulls) in COLUMNS.items()
    }


@pytest.fixture(scope="module")
def tables(columns, tmp_path_factory):
    types = {"id": ("BIGINT", pa.int64())} | COLUMNS
    rows = pa.table({name: pa.array(columns[name], types[name][1]) for name in types})
    fields = [{"id": i, "name": name, "type": types[name][0]} for i, name in enumerate(types)]
    warehouse = tmp_path_factory.mktemp("tuples")
    for number, (name, write) in enumerate(WRITERS.items()):
        file = warehouse / f"db.db/t{number}/bucket-0" / name
        file.parent.mkdir(parents=True)
        write(rows, file)
        write_append_table(file.parents[1], {"fields": fields}, [(0, name, file.stat().st_size, ROWS)])
    return {name: cpaimon.connect(warehouse).table(f"db.t{number}") for number, name in enumerate(WRITERS)}


def spell(value):
    return f"'{value}'" if isinstance(value, str) else str(value)


def verdict(row, listed):
    """True, False, or None where only nulls keep the row from equalling a tuple."""
    if None not in row:
        return row in listed
    could_equal = any(all(a is None or a == b for a, b in zip(row, other, strict=True)) for other in listed)
    return None if could_equal else False


@pytest.mark.parametrize(
    ("names", "count"),
    [
        ("status city", 3),
        ("status city", 400),
        ("city n status", 60),
        ("n price", 20),
        ("flag ratio", 3),
        ("id status", 50),
        ("n n", 40),
        ("status n price ratio flag", 100),
    ],
)
def test_rows_are_those_of_the_definition(columns, tables, names, count):
    names, rng = names.split(), Random(count)
    values = {"id": range(ROWS)} | {name: column[2] for name, column in COLUMNS.items()}
    listed = {tuple(rng.choice(values[name]) for name in names) for _ in range(count)}
    rows = list(zip(*(columns[name] for name in names), strict=True))
    verdicts = {row: verdict(row, listed) for row in set(rows)}
    text = ", ".join(f"({', '.join(map(spell, row))})" for row in listed)
    for operator, wanted in [("IN", True), ("NOT IN", False)]:
        matching = [id for id, row in enumerate(rows) if verdicts[row] is wanted]
        assert 0 < len(matching) < ROWS
        # After another condition, the tuples are tested on scattered rows.
        for before, expected in [
            ("", matching),
            ("price <> 1 AND ", [i for i in matching if columns["price"][i] != 1]),
        ]:
            for file, table in tables.items():
                scan = table.scan(["id"], f"{before}({', '.join(names)}) {operator} ({text})")
                assert scan.to_arrow()["id"].to_pylist() == expected, (file, before, operator)


def test_tuples_span_keys_and_values_of_merged_rows_and_older_schemas(tmp_path):
    table = cpaimon.connect(tmp_path).create_table("db.t", "id INT, n INT", primary_keys=["id"], options={"bucket": 1})
    table.write([{"id": id, "n": id} for id in range(6)])
    table = table.add_column("note", "STRING")
    table.write([{"id": 1, "n": 7, "note": "a"}, {"id": 6, "n": 2, "note": "b"}])

    def ids(condition):
        return sorted(row["id"] for row in table.scan(["id"], condition))

    assert ids("(id, n) IN ((1, 1), (2, 2), (6, 2), (3, 7))") == [2, 6]
    assert ids("(n, note) IN ((7, 'a'), (2, 'a'), (0, 'b'))") == [1]
    assert ids("(n, note) NOT IN ((7, 'a'), (2, 'a'), (0, 'b'))") == [3, 4, 5, 6]
    assert ids("(id, n) IN ((1, 7), (2, 2), (3, 4)) AND (id, n) NOT IN ((2, 2), (4, 4))") == [1]
