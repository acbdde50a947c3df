"""Has pypaimon and pypaimon-rust build global indexes. Argument: the warehouse. GlobalIndexesArea has the cases."""

import math
import random
import sys
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pypaimon import CatalogFactory, Schema
from pypaimon_rust.datafusion import SQLContext

WAREHOUSE = str(Path(sys.argv[1]).resolve())
CATALOG = CatalogFactory.create({"warehouse": WAREHOUSE})
OPTIONS = {
    "row-tracking.enabled": "true",
    "data-evolution.enabled": "true",
    "scalar-index.search-mode": "full",
    "global-index.column-update-action": "IGNORE",
    "btree-index.block-size": "128b",
    "bitmap-index.dictionary-block-size": "64b",
}
# A NaN with its sign set sorts first in paimon-rust.
REALS = [math.nan, -0.0, 0.0, math.inf, -math.nan]
TEXTS = ["", "é", "\uffee", "\U0001f600", "k"]
COLUMNS = {
    "b": (pa.bool_(), lambda n: n > 0),
    "i8": (pa.int8(), lambda n: n),
    "i16": (pa.int16(), lambda n: n * 300),
    "i32": (pa.int32(), lambda n: n * 70000),
    "i64": (pa.int64(), lambda n: n * 3_000_000_000),
    "f": (pa.float32(), lambda n: REALS[n % 4] if n > 25 else n / 4),
    "d": (pa.float64(), lambda n: REALS[n % 5] if n > 20 else n / 8),
    "small": (pa.decimal128(9, 2), lambda n: Decimal(f"{n}.25")),
    "large": (pa.decimal128(30, 4), lambda n: Decimal(f"{n}{'0' * (abs(n) % 20)}.5")),
    "s": (pa.string(), lambda n: TEXTS[n % 5] if n > 25 else f"k{n}"),
    "day": (pa.date32(), lambda n: date(1970, 1, 1) + timedelta(n)),
    "t": (pa.time32("ms"), lambda n: time(12, 0, (n + 30) // 2)),
    "ms": (pa.timestamp("ms"), lambda n: n * 400),
    "us": (pa.timestamp("us"), lambda n: n * 1_000_001),
    "ns": (pa.timestamp("ns"), lambda n: n * 400),
    "z": (pa.timestamp("us", "UTC"), lambda n: n * 500),
}


def create(name, batches):
    schema = Schema.from_pyarrow_schema(batches[0].schema, options=OPTIONS)
    CATALOG.create_table(f"global_indexes.{name}", schema, False)
    table = CATALOG.get_table(f"global_indexes.{name}")
    for batch in batches:
        builder = table.new_batch_write_builder()
        write = builder.new_write()
        write.write_arrow(batch)
        builder.new_commit().commit(write.prepare_commit())
        write.close()
    return table


def typed_rows(first):
    chance = random.Random(first)
    columns = {"id": pa.array(range(first, first + 40), pa.int32())}
    for name, (arrow_type, value) in COLUMNS.items():
        numbers = [chance.randrange(-30, 34) for _ in range(40)]
        columns[name] = pa.array([None if n > 30 else value(n) for n in numbers], arrow_type)
    return pa.table(columns)


def write_updated():
    def rows(first):
        return pa.table({"id": range(first, first + 60), "n": [i * 37 % 100 * 2 for i in range(first, first + 60)]})

    table = create("python_updated", [rows(0), rows(60), rows(120)])
    table.create_global_index("n")
    builder = table.new_batch_write_builder()
    update = builder.new_update().with_update_type(["n"])
    builder.new_commit().commit(update.update_by_arrow_with_row_id(pa.table({"_ROW_ID": [70], "n": [15]})))


CATALOG.create_database("global_indexes", True)
context = SQLContext()
context.register_catalog("paimon", {"warehouse": WAREHOUSE})
for kind in ("btree", "bitmap"):
    by_python = create(f"python_{kind}", [typed_rows(first) for first in (0, 40, 80)])
    create(f"rust_{kind}", [typed_rows(first) for first in (0, 40, 80)])
    for column in COLUMNS:
        by_python.create_global_index(column, kind)
        context.sql(
            f"CALL sys.create_global_index(table => 'global_indexes.rust_{kind}',"
            f" index_column => '{column}', index_type => '{kind}')"
        )
write_updated()
