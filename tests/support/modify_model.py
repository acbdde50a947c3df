"""Random writes, deletes and updates of a small table, beside a list of the rows that it should have."""

import os
import random
from collections import Counter

EFFORT = int(os.environ.get("CPAIMON_TEST_EFFORT", "1"))
COLUMNS = "part BIGINT, id BIGINT, n BIGINT, s STRING"
NAMES = ["part", "id", "n", "s"]
KEYS = ["part", "id"]
VECTORS = {"deletion-vectors.enabled": "true"}
TRACKED = {"row-tracking.enabled": "true"}
BUCKETED = {"bucket": "2", "bucket-key": "id"}
FIXED = {"bucket": "2"}
PARTIAL = FIXED | {"merge-engine": "partial-update"}
SUMMED = FIXED | {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
FIRST = FIXED | {"merge-engine": "first-row"}
WRITE_ONLY = {"write-only": "true"}


def producer(name):
    return {"changelog-producer": name}


KINDS = {
    "append": ([], {}),
    "append_vectors": ([], VECTORS),
    "append_wide_vectors": ([], VECTORS | {"deletion-vectors.bitmap64": "true"}),
    "append_small_indexes": ([], VECTORS | {"deletion-vector.index-file.target-size": "30 b"}),
    "tracked": ([], TRACKED),
    "tracked_vectors": ([], TRACKED | VECTORS),
    "bucketed": ([], BUCKETED),
    "bucketed_vectors": ([], BUCKETED | VECTORS),
    "fixed": (KEYS, FIXED),
    "dynamic": (KEYS, {"dynamic-bucket.target-row-num": "6"}),
    "cross_partition": (["id"], {}),
    "input": (KEYS, FIXED | producer("input")),
    "lookup": (KEYS, FIXED | producer("lookup")),
    "full_compaction": (KEYS, FIXED | producer("full-compaction")),
    "vectors": (KEYS, FIXED | VECTORS),
    "dynamic_vectors": (KEYS, VECTORS | {"dynamic-bucket.target-row-num": "6"}),
    "snapshot_ordering": (KEYS, FIXED | WRITE_ONLY | {"sequence.snapshot-ordering": "true"}),
    "snapshot_ordering_summed": (KEYS, SUMMED | WRITE_ONLY | {"sequence.snapshot-ordering": "true"}),
    "sequence": (KEYS, FIXED | {"sequence.field": "n"}),
    "sequence_lookup": (KEYS, FIXED | {"sequence.field": "n"} | producer("lookup")),
    "row_kind": (KEYS, FIXED | {"rowkind.field": "s"}),
    "ignore_delete": (KEYS, FIXED | {"ignore-delete": "true"}),
    "ignore_delete_input": (KEYS, FIXED | {"ignore-delete": "true"} | producer("input")),
    "first_row": (KEYS, FIRST),
    "first_row_lookup": (KEYS, FIRST | producer("lookup")),
    "partial": (KEYS, PARTIAL),
    "partial_removing": (KEYS, PARTIAL | {"partial-update.remove-record-on-delete": "true"}),
    "partial_vectors": (KEYS, PARTIAL | VECTORS),
    "partial_lookup": (KEYS, PARTIAL | producer("lookup")),
    "summed": (KEYS, SUMMED),
    "summed_dynamic": (KEYS, SUMMED | {"bucket": "-1", "dynamic-bucket.target-row-num": "6"}),
    "summed_vectors": (KEYS, SUMMED | VECTORS),
    "summed_vectors_lookup": (KEYS, SUMMED | VECTORS | producer("lookup")),
    "summed_full_compaction": (KEYS, SUMMED | producer("full-compaction")),
}


def create(catalog, kind, name=None, more=None):
    keys, options = KINDS[kind]
    settings = options | {"target-file-row-num": "8"} | (more or {})
    return catalog.create_table(
        f"db.{name or kind}", COLUMNS, primary_keys=keys, partition_keys=["part"], options=settings
    )


def as_counter(rows):
    return Counter(tuple(row[name] for name in NAMES) for row in rows)


def rows_in(table, **scan):
    return as_counter(table.scan(**scan).to_pylist())


def draw_filter(draw, drops):
    """SQL, and the same in Python."""
    low, part, text = draw.randrange(30), draw.randrange(3), draw.choice("ab")
    filters = [
        (f"id = {low}", lambda row: row["id"] == low),
        (f"id BETWEEN {low} AND {low + 6}", lambda row: low <= row["id"] <= low + 6),
        (f"s <> '{text}' AND id > {low}", lambda row: row["s"] not in (None, text) and row["id"] > low),
        ("s IS NULL AND part < 2", lambda row: row["s"] is None and row["part"] < 2),
        (f"n < {low * 4}", lambda row: row["n"] is not None and row["n"] < low * 4),
        (f"part = {part} OR id = {low}", lambda row: row["part"] == part or row["id"] == low),
        (
            f"(part, id) NOT IN (({part}, {low})) AND part = {part}",
            lambda row: row["part"] == part and row["id"] != low,
        ),
        (f"part = {part}", lambda row: row["part"] == part),
    ]
    return draw.choice(filters if drops else filters[:-1])


class Model:
    def __init__(self, kind, seed=0):
        self.keys, self.options = KINDS[kind]
        self.draw = random.Random(f"{kind} {seed}")
        self.rows = []
        self.clock = 0  # Written rows have ever greater values of n, which may be the sequence field.

    def write(self, rows):
        engine = self.options.get("merge-engine")
        for new in map(dict, rows):
            old = next((row for row in self.rows if self.keys and all(row[k] == new[k] for k in self.keys)), None)
            if old is None:
                self.rows.append(new)
            elif engine is None:
                old.update(new)
            elif engine != "first-row":
                if engine == "aggregation":
                    new["n"] += old["n"] or 0
                old.update({name: value for name, value in new.items() if value is not None})

    def modify(self, values, holds):
        """Updates the rows for which `holds`, or with no `values` deletes them. Gives their number."""
        matching = [row for row in self.rows if holds(row)]
        if values is None:
            self.rows = [row for row in self.rows if not holds(row)]
        for row in matching:
            row.update(values or {})
        return len(matching)

    def draw_rows(self):
        rows = []
        for id in self.draw.sample(range(30), 14):
            self.clock += 1
            text = "+I" if "rowkind.field" in self.options else self.draw.choice(["a", "b", None])
            rows.append({"part": self.draw.randrange(3), "id": id, "n": self.clock, "s": text})
        return rows

    def draw_values(self):
        self.clock += 1
        choices = [{"s": "new"}, {"s": None}, {"n": -1}, {"n": None, "s": "b"}, {"n": self.clock}]
        if "part" not in self.keys:
            choices.append({"part": self.draw.randrange(4), "s": "moved"})
        if not self.keys:
            choices.append({"id": self.draw.randrange(30)})
        return self.draw.choice(choices)

    def step(self, table, drops=True):
        """Does one thing to both, and compares them."""
        action = self.draw.choice(["write", "write", "delete", "update"]) if len(self.rows) > 10 else "write"
        sql, holds = draw_filter(self.draw, drops)
        if action == "write":
            rows = self.draw_rows()
            table.write(rows)
            self.write(rows)
        elif action == "delete":
            assert table.delete(sql, dry_run=True).rows == table.delete(sql).rows == self.modify(None, holds), sql
        else:
            values = self.draw_values()
            assert table.update(values, sql).rows == self.modify(values, holds), sql
        assert rows_in(table) == as_counter(self.rows), (action, sql)


def replayed(changes, keys):
    """The rows that changes, as pairs of a kind and a row, leave. Without keys, a retraction must find its row."""
    rows = Counter()
    for kind, row in changes:
        if keys:
            at = [NAMES.index(key) for key in keys]
            rows = Counter(other for other in rows if any(other[i] != row[i] for i in at))
            rows[row] += kind[0] == "+"
        else:
            rows[row] += 1 if kind[0] == "+" else -1
            assert rows[row] >= 0, (kind, row)
        rows = +rows
    return rows
