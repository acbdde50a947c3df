"""Writes tables with pypaimon and with pypaimon-rust. Argument: the warehouse. VersionsArea has the cases."""

import sys
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
from pypaimon import CatalogFactory, Schema
from pypaimon_rust.datafusion import SQLContext

WAREHOUSE = sys.argv[1]
MOMENT = datetime(2024, 2, 29, 12, 34, 56, 123000)


def pypaimon_table(name, columns, commits, **definition):
    catalog = CatalogFactory.create({"warehouse": WAREHOUSE})
    catalog.create_database("versions", True)
    schema = pa.schema(columns)
    catalog.create_table(f"versions.python_{name}", Schema.from_pyarrow_schema(schema, **definition), False)
    for rows in commits:
        builder = catalog.get_table(f"versions.python_{name}").new_batch_write_builder()
        write, commit = builder.new_write(), builder.new_commit()
        write.write_arrow(pa.Table.from_pylist([dict(zip(schema.names, row)) for row in rows], schema))
        commit.commit(write.prepare_commit())
        write.close()
        commit.close()


def write_with_pypaimon():
    key = pa.field("id", pa.int32(), nullable=False)
    columns = [("id", pa.int32()), ("p", pa.string()), ("b", pa.bool_()), ("i8", pa.int8()), ("d", pa.float64())]
    columns += [
        ("small", pa.decimal128(9, 2)),
        ("large", pa.decimal128(30, 4)),
        ("s", pa.string()),
        ("bin", pa.binary()),
    ]
    columns += [("day", pa.date32()), ("ms", pa.timestamp("ms")), ("us", pa.timestamp("us"))]
    values = (
        True,
        -128,
        0.1,
        Decimal("-1.50"),
        Decimal("12345678901234567890.1234"),
        "text",
        b"\0\xff",
        MOMENT.date(),
        MOMENT,
        MOMENT,
    )
    commits = [[(1, "a", *values), (2, "b")], [(3, "a")]]
    for file_format in ("parquet", "orc", "avro"):
        pypaimon_table(file_format, columns, commits, partition_keys=["p"], options={"file.format": file_format})

    nested = [("id", pa.int32()), ("a", pa.list_(pa.int32())), ("m", pa.map_(pa.string(), pa.int32()))]
    nested += [("r", pa.struct([("x", pa.int32()), ("y", pa.string())]))]
    pypaimon_table("nested", nested, [[(1, [1, None], [("a", 1)], {"x": 1, "y": "one"}), (2,), (3, [], [], {})]])

    commits = [[(i, "a", i) for i in range(1, 9)], [(2, "b", 20), (9, "b", 90)], [(2, "c", None)]]
    pypaimon_table(
        "key", [key, ("v", pa.string()), ("n", pa.int32())], commits, primary_keys=["id"], options={"bucket": "2"}
    )

    commits = [[(1, date(2024, 1, 2)), (2, date(1969, 12, 31))]]
    pypaimon_table("date_partition", [("id", pa.int32()), ("day", pa.date32())], commits, partition_keys=["day"])


def write_with_rust():
    context = SQLContext()
    context.register_catalog("paimon", {"warehouse": WAREHOUSE})
    for statement in [
        "CREATE TABLE @append (id INT, p STRING, day DATE, d DOUBLE, small DECIMAL(9,2),"
        " large DECIMAL(30,4), us TIMESTAMP(6)) PARTITIONED BY (p, day)",
        "INSERT INTO @append VALUES (1, 'a', DATE '2024-01-01', 0.1, -1.5, 12345.1234,"
        " TIMESTAMP '2024-02-29 12:34:56.123456')",
        "INSERT INTO @append VALUES (2, 'b/c', DATE '2024-01-01', NULL, NULL, NULL, NULL),"
        " (3, NULL, DATE '2024-01-02', 2, 0, 0, NULL)",
        "CREATE TABLE @nested (id INT, a ARRAY<INT>, r STRUCT<x INT, y STRING>)",
        "INSERT INTO @nested VALUES (1, [1, NULL], named_struct('x', 1, 'y', 'one')), (2, NULL, NULL)",
        "CREATE TABLE @key (id INT NOT NULL, v STRING, n INT, PRIMARY KEY (id)) WITH ('bucket' = '2')",
        "INSERT INTO @key VALUES (1, 'a', 1), (2, 'a', 2), (3, 'a', 3), (4, 'a', 4), (5, 'a', 5)",
        "INSERT INTO @key VALUES (2, 'b', 20), (9, 'b', 90)",
    ]:
        context.sql(statement.replace("@", "paimon.versions.rust_"))


write_with_pypaimon()
write_with_rust()
