"""A pypaimon script. writing.txt is what it prints under pypaimon 2.1.0."""

import pickle
import tempfile
from datetime import date, datetime, time, timezone
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pypaimon import CatalogFactory, Schema
from pypaimon.table.row.generic_row import GenericRow

folder = tempfile.TemporaryDirectory()
catalog = CatalogFactory.create({"warehouse": folder.name})
catalog.create_database("db", False)
COLUMNS = pa.schema([("day", pa.string(), False), ("id", pa.int64(), False), ("item", pa.string()), ("n", pa.int32())])


def create(name, columns=COLUMNS, **settings):
    catalog.create_table(f"db.{name}", Schema.from_pyarrow_schema(columns, **settings), False)
    return catalog.get_table(f"db.{name}")


def rows(*values):
    return pa.Table.from_pylist([dict(zip(COLUMNS.names, row)) for row in values], COLUMNS)


def show(label, table):
    builder = table.new_read_builder()
    found = builder.new_read().to_arrow(builder.new_scan().plan().splits()).to_pylist()
    latest = table.snapshot_manager().get_latest_snapshot()
    print(label, latest and (latest.id, latest.commit_kind), sorted((tuple(row.values()) for row in found), key=repr))


def write(builder, *tables):
    table_write, table_commit = builder.new_write(), builder.new_commit()
    for table in tables:
        table_write.write_arrow(table)
    table_commit.commit(table_write.prepare_commit())
    table_write.close()
    table_commit.close()


def file_count(table):
    return len(list(Path(table.table_path).rglob("data-*")))


uncompacted = {"write-only": "true"}  # pypaimon never compacts, and a compaction takes a snapshot id.
by_day = {"partition_keys": ["day"]}
for name, settings in {
    "append": {},
    "partitioned": by_day,
    "fixed": by_day | {"primary_keys": ["day", "id"], "options": {"bucket": "2"} | uncompacted},
    "dynamic": by_day
    | {"primary_keys": ["day", "id"], "options": {"dynamic-bucket.target-row-num": "2"} | uncompacted},
}.items():
    table = create(name, **settings)
    builder = table.new_batch_write_builder()
    table_write, table_commit = builder.new_write(), builder.new_commit()
    frame = pd.DataFrame({"n": [1, None], "id": [1, 2], "item": ["a", None], "day": ["mon", "mon"], "other": 0})
    table_write.write_pandas(frame)
    table_write.write_arrow(rows(("mon", 3, "c", 3), ("tue", 4, "d", 4)))
    table_write.write_arrow_batch(rows(("mon", 1, "A", 10)).to_batches()[0])
    table_write.write_row(GenericRow(["wed", 5, "e", 5], table.fields))
    messages = table_write.prepare_commit()
    show(f"{name}: prepared", table)
    table_commit.commit(pickle.loads(pickle.dumps(messages)))
    show("committed", table)
    for again in (table_write.prepare_commit, lambda: table_commit.commit([])):  # noqa: B023
        try:
            again()
        except RuntimeError:
            print("only once")
    table_write.close()
    table_commit.close()

    before = file_count(table)
    table_write = builder.new_write()
    table_write.write_arrow(rows(("thu", 6, "f", 6)))
    messages = table_write.prepare_commit()
    print(file_count(table) > before, end=" ")
    builder.new_commit().abort(messages)
    table_write = builder.new_write()
    table_write.write_arrow(rows(("thu", 7, "g", 7)))
    table_write.abort()
    write(builder)
    print(file_count(table) == before, builder.new_write().prepare_commit())

    writes = [builder.new_write(), builder.new_write()]
    for table_write, day in zip(writes, ["mon", "tue"]):
        table_write.write_arrow(rows((day, 3, "two", 0)))
    builder.new_commit().commit([message for table_write in writes for message in table_write.prepare_commit()])
    show("two writers", table)

    builder = table.new_stream_write_builder()
    table_write, table_commit = builder.new_write(), builder.new_commit()
    for step, identifier in enumerate([1, 2, 2]):
        table_write.write_arrow(rows(("tue", 4, "stream", step), ("tue", 10 + step, "new", step)))
        table_commit.commit(table_write.prepare_commit(identifier), identifier)
        print(table.snapshot_manager().get_latest_snapshot().commit_identifier, end=" ")
    table_commit.commit(table_write.prepare_commit(3), 3)
    table_write.close()
    table_commit.close()
    show("stream", table)

    write(table.new_batch_write_builder().overwrite(), rows(("tue", 8, "h", 8)))
    show("overwrite", table)
    if table.partition_keys:
        write(table.new_batch_write_builder().overwrite({"day": "mon"}))
        show("dynamic, no rows", table)
        static = table.copy({"dynamic-partition-overwrite": "false"})
        write(static.new_batch_write_builder().overwrite({"day": "mon"}), rows(("mon", 9, "i", 9)))
        show("static", table)
        table.new_batch_write_builder().new_commit().truncate_partitions([{"day": "mon"}])
        catalog.drop_partitions(f"db.{name}", [{"day": "wed"}])
        show("partitions dropped", table)
    table.new_batch_write_builder().new_commit().truncate_table()
    show("truncated", table)

table = create("partial", COLUMNS.remove(0))
for names, values in [(["id", "item"], [[1, 2], ["a", "b"]]), (["id", "n"], [[2, 3], [20, 30]])]:
    builder = table.new_batch_write_builder()
    table_write = builder.new_write().with_write_type(names)
    table_write.write_pandas(pd.DataFrame(dict(zip(names, values))))
    builder.new_commit().commit(table_write.prepare_commit())
show("partial", table)
try:
    builder.new_write().with_write_type(["nope"])
except ValueError:
    print("no such column")

values = {
    "flag": (pa.bool_(), True),
    "tiny": (pa.int8(), -128),
    "real": (pa.float32(), 0.1),
    "price": (pa.decimal128(20, 3), Decimal("12345678901234567.890")),
    "text": (pa.large_string(), "é"),
    "raw": (pa.binary(), b"\0\xff"),
    "pair": (pa.binary(2), b"ab"),
    "day": (pa.date32(), date(2024, 2, 29)),
    "time": (pa.time32("ms"), time(1, 2, 3, 4000)),
    "at": (pa.timestamp("ms"), datetime(2024, 2, 29, 1, 2, 3, 4000)),
    "instant": (pa.timestamp("us", "UTC"), datetime(2024, 2, 29, 1, 2, 3, 4, timezone.utc)),
    "list": (pa.list_(pa.int32()), [1, None]),
    "map": (pa.map_(pa.string(), pa.float64()), [("a", 1.5)]),
    "row": (pa.struct([("a", pa.list_(pa.string()))]), {"a": ["x"]}),
}
columns = pa.schema([(name, type) for name, (type, _) in values.items()])
table = create("types", columns)
write(table.new_batch_write_builder(), pa.table([[value, None] for _, value in values.values()], columns))
builder = table.new_read_builder()
for row in builder.new_read().to_arrow(builder.new_scan().plan().splits()).to_pylist():
    print(*row.values())
folder.cleanup()
