"""Diffs and before-images of seeded random histories, against two full reads."""

import os
import random
from collections import Counter
from datetime import timedelta

import cpaimon
import pyarrow as pa
import pytest
from support.differences import States, changes_of, rows_of
from support.replay import applied

SEED = int(os.environ.get("CPAIMON_TEST_SEED", "1"))
SCHEMA = pa.schema(
    [("part", pa.int32()), ("id", pa.int64()), ("n", pa.int64()), ("x", pa.float64()), ("tags", pa.list_(pa.string()))]
)
KEY = ["part", "id"]
VECTORS = {"deletion-vectors.enabled": "true"}
TABLES = {
    "fixed": (KEY, {"bucket": "2"}),
    "unmerged": (KEY, {"bucket": "1", "write-only": "true"}),
    "dynamic": (KEY, {"dynamic-bucket.target-row-num": "4"}),
    "cross_partition": (["id"], {"dynamic-bucket.target-row-num": "4"}),
    "vectors": (KEY, {"bucket": "2"} | VECTORS),
    "first_row": (KEY, {"bucket": "2", "merge-engine": "first-row"}),
    "partial": (KEY, {"bucket": "2", "merge-engine": "partial-update"}),
    "summed": (KEY, {"bucket": "2", "merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}),
    "sequenced": (KEY, {"bucket": "2", "sequence.field": "n"}),
    "input": (KEY, {"bucket": "2", "changelog-producer": "input"}),
    "lookup": (KEY, {"bucket": "2", "changelog-producer": "lookup"}),
    "append": ([], {}),
    "append_bucketed": ([], {"bucket": "2", "bucket-key": "id"}),
    "append_vectors": ([], VECTORS),
    "append_tracked": ([], {"row-tracking.enabled": "true"}),
}
FILTERS = ["id < 6", "n = 1", "part = 0 AND (id > 8 OR n > 0)"]


def random_rows(chance, table, deletes=False):
    rows = [
        {
            "part": chance.randrange(2),
            "id": id,
            "n": chance.randrange(3),
            "x": chance.choice([None, 0.0, -0.0, float("nan")]),
            "tags": chance.choice([None, [], ["a", None]]),
        }
        for id in chance.sample(range(14), chance.randrange(1, 12))
    ]
    arrow = pa.Table.from_pylist(rows if table.primary_keys else rows + rows[:2], SCHEMA)
    if not deletes:
        return arrow
    return arrow.append_column("_row_kind", pa.array(chance.choice(["+I", "-D"]) for _ in rows))


def take_step(chance, table, alters=True):
    deduplicates = bool(table.primary_keys) and "merge-engine" not in table.options
    step = chance.choice(["write", "write", "write", "overwrite", "compact", "retract", "delete", "update", "rescale"])
    if step == "overwrite" and table.primary_keys != ["id"]:
        table.overwrite(random_rows(chance, table))
    elif step == "compact":
        is_sortable = not table.options
        table.compact(sort_by=["n"]) if is_sortable else table.compact(full=chance.random() < 0.5)
    elif step in ("delete", "update") and "row-tracking.enabled" not in table.options:
        filter = f"id = {chance.randrange(14)} OR n = {chance.randrange(6)}"
        table.delete(filter) if step == "delete" else table.update({"x": 1.5}, filter)
    elif step == "rescale" and alters and "bucket" in table.options:
        rows = table.scan().to_arrow()
        table.set_options({"bucket": chance.randrange(1, 4)})
        table.overwrite(pa.concat_tables([rows, random_rows(chance, table).cast(rows.schema)]), partition={})
    else:
        table.write(random_rows(chance, table, deletes=deduplicates and step == "retract"))


def begin_history(warehouse, name):
    keys, options = TABLES[name]
    table = cpaimon.connect(warehouse).create_table(
        "db.t", SCHEMA, primary_keys=keys, partition_keys=["part"], options=options
    )
    chance = random.Random(f"{SEED} {name}")
    table.write(random_rows(chance, table))
    return chance, table


@pytest.fixture(scope="module", params=TABLES)
def states(request, tmp_path_factory):
    warehouse = tmp_path_factory.mktemp("histories")
    chance, table = begin_history(warehouse, request.param)
    for _ in range(10):
        take_step(chance, table)
    return States(warehouse / "db.db/t")


def test_a_diff_is_the_difference_of_two_reads(states):
    chance = random.Random(SEED)
    pairs = [chance.sample([0, *states.snapshots], 2) for _ in range(12)]
    assert sum(states.check_diff(start, end) for start, end in pairs) > 0
    for start, end in pairs[:6]:
        states.check_diff(start, end, chance.choice(FILTERS))


@pytest.mark.parametrize("filter", [None, *FILTERS[1:]])
def test_a_filtered_replay_equals_the_filtered_table(states, filter):
    stream = states.table.stream(filter=filter, start="earliest", until="latest", before_images=True)
    changes = changes_of(pa.Table.from_batches(stream, stream.schema))
    assert applied(Counter(), changes) == Counter(rows_of(states.table.scan(filter=filter).to_arrow(), SCHEMA.names))
    if states.table.primary_keys:
        states.check_before_images(filter)


@pytest.mark.parametrize("name", ["fixed", "vectors", "summed", "append", "append_vectors"])
def test_a_lagging_consumer_misses_nothing_while_all_else_expires(tmp_path, name):
    chance, table = begin_history(tmp_path, name)
    replica = Counter()

    def follow(limit=None):
        stream = table.stream(limit=limit, start="full", until="latest", before_images=True, consumer="replica")
        return applied(replica, changes_of(pa.Table.from_batches(stream, stream.schema)))

    for _ in range(10):
        replica = follow(chance.choice([1, 8, None]))
        take_step(chance, table, alters=False)  # A new schema repeats a snapshot that was read in part.
        table.expire_snapshots(keep=1, older_than=timedelta(0))
    assert follow() == Counter(rows_of(table.scan().to_arrow(), SCHEMA.names))
    table.expire_snapshots(keep=1, older_than=timedelta(0))
    assert table.snapshot("earliest").id == table.snapshot().id
