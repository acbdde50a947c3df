"""What only a deep check finds."""

import os

import cpaimon
import pyarrow as pa
import pytest
from support.damage import (
    added_by,
    edit_entry,
    edit_records,
    edit_rows,
    faults,
    flip,
    listed,
    records,
    rows,
    said,
    snapshot,
)
from support.paths import WAREHOUSE
from support.tables import copy


def only_deep(root):
    """The one fault, which a check that reads no rows does not see."""
    assert faults(root) == []
    (fault,) = cpaimon.open_table(root).check(deep=True).faults
    return f"{fault.kind}: {fault.message}"


def with_column(name, values):
    def change(table):
        for each in {name, f"_KEY_{name}"} & set(table.column_names):
            field = table.schema.field(each)
            table = table.set_column(table.column_names.index(each), field, pa.array(values, field.type))
        return table

    return change


def test_the_suite_has_only_the_faults_that_it_was_made_with():
    found = {}
    for root in sorted(path.parent for path in WAREHOUSE.glob("*/*/schema")):
        findings = cpaimon.open_table(root).check(deep=True).findings
        kinds = {each.kind for each in findings} - {"invisible", "small-files", "deep-runs", "orphan", "recent-orphan"}
        if kinds:
            found[os.path.relpath(root, WAREHOUSE)] = kinds
    assert found == {
        "append.db/lost_file": {"lost"},
        "history.db/earliest_stale": {"hint"},
        "history.db/latest_garbled": {"hint"},
        "history.db/latest_stale": {"hint"},
        "py132.db/key_i64": {"misplaced"},  # pypaimon 1.3 hashes keys with MD5.
    }


def test_each_damaged_file_is_named_even_if_only_an_old_snapshot_has_it(make):
    root = make(rows(1), rows(2))
    cpaimon.open_table(root).overwrite(rows(3))
    (old,), (new,) = added_by(root, 1), added_by(root, 3)
    flip(old, -1)
    flip(new, 4)
    assert faults(root) == []
    assert set(faults(root, deep=True)) == {("damaged", old, "snapshot 1-2"), ("damaged", new, "snapshot 3-3")}


def test_a_wrong_row_count(make):
    root = make(rows(1, 2, 3))
    edit_rows(root, 1, lambda table: table.slice(1))
    assert only_deep(root) == "damaged: the data file is damaged: it has 2 rows, but its manifest says 3"


@pytest.mark.parametrize(
    ("type", "written", "replaced"),
    [
        ("INT", [1, 5], [1, 6]),
        ("BIGINT", [1, 5], [1, 0]),
        ("SMALLINT", [1, 5], [1, 6]),
        ("DOUBLE", [1.0, 5.0], [float("nan"), 5.5]),
        ("STRING", ["b", "secret"], ["b", "secrets"]),
    ],
)
def test_a_value_outside_its_bounds(make, type, written, replaced):
    root = make([{"x": value} for value in written], columns=f"x {type}")
    edit_rows(root, 1, with_column("x", replaced))
    assert only_deep(root) == "statistics: row 2 of column 'x' is outside its manifest's bounds"


def test_a_wrong_null_count(make):
    root = make(rows(1, 2))
    edit_rows(root, 1, with_column("v", ["v1", None]))
    assert only_deep(root) == "statistics: column 'v' has a null count of 1, but its manifest says 0"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (with_column("id", [1, 3, 2, 4]), "key-order: the key of row 3 is less than the one before"),
        (with_column("id", [1, 2, 2, 4]), "key-order: the key of row 3 repeats the one before"),
        (with_column("_VALUE_KIND", [0, 3, 0, 0]), "statistics: its count of -U and -D records is 1, but its"),
        (with_column("_VALUE_KIND", [0, 9, 0, 0]), "damaged: the data file is damaged: column '_VALUE_KIND' holds"),
        (with_column("_SEQUENCE_NUMBER", [0, 1, 2, 99]), "statistics: row 4 of column '_SEQUENCE_NUMBER' is outside"),
        (lambda table: table.drop_columns("_SEQUENCE_NUMBER"), "damaged: the data file is damaged: it lacks the"),
    ],
)
def test_the_records_of_a_key_table(make, change, words):
    root = make(rows(1, 2, 3, 4), keys=["id"], bucket=1)
    edit_rows(root, 1, change)
    assert only_deep(root).startswith(words)


def test_keys_out_of_order_between_two_batches(make):
    ids = list(range(20000))
    root = make(pa.table({"id": pa.array(ids, pa.int32())}), columns="id INT", keys=["id"], bucket=1)
    ids[16383], ids[16384] = ids[16384], ids[16383]
    edit_rows(root, 1, with_column("id", ids))
    assert only_deep(root) == "key-order: the key of row 16385 is less than the one before"


@pytest.mark.parametrize(
    ("field", "other", "which"), [("_MIN_KEY", "_MAX_KEY", "first"), ("_MAX_KEY", "_MIN_KEY", "last")]
)
def test_a_wrong_key_range(make, field, other, which):
    root = make(rows(1, 2), keys=["id"], bucket=1)
    edit_entry(root, 1, **{field: records(listed(root, 1)[0])[0]["_FILE"][other]})
    assert only_deep(root) == f"key-order: its {which} key is outside its manifest's key range"


NO_STATISTICS = {"metadata.stats-mode": "none"}


def test_a_row_of_another_partition(make):
    root = make(rows(1, 2, day=7), columns="id INT, v STRING, day INT", partitions=["day"], **NO_STATISTICS)
    edit_rows(root, 1, with_column("day", [7, 8]))
    assert only_deep(root) == "misplaced: row 2 belongs to another partition, by column 'day'"


def test_a_row_of_another_bucket(make):
    root = make(rows(4, 8), bucket=4, bucket_key="id", **NO_STATISTICS, **{"bucket-function.type": "mod"})
    edit_rows(root, 1, with_column("id", [4, 7]))
    assert only_deep(root) == "misplaced: row 2 belongs to bucket 3 of 4"


def test_dynamic_buckets(make):
    root = make(rows(1, 2, 3, 4), keys=["id"], **{"dynamic-bucket.target-row-num": 2})
    assert said(root, deep=True) == []
    indexes = records(root / "manifest" / snapshot(root, 1)["indexManifest"])
    first, second = (root / "index" / each["_FILE_NAME"] for each in sorted(indexes, key=lambda each: each["_BUCKET"]))
    second.write_bytes(first.read_bytes())
    assert faults(root) == []
    misplaced, shared = said(root, deep=True)
    assert misplaced == "misplaced: the hash index of bucket 1 lacks the key of row 1"
    assert shared == "duplicates: bucket 1 shares keys with another, so a key may have two rows"


def test_a_lost_deletion_vector_shows_keys_twice(make):
    options = {"deletion-vectors.enabled": "true", "write-only": "false"}
    root = make(rows(*range(2000)), rows(7, 8), keys=["id"], bucket=1, **options)
    assert said(root, deep=True) == []
    edit_records(root, root / "manifest" / snapshot(root, 4)["indexManifest"], list.clear)
    assert cpaimon.open_table(root).scan().count() == 2002
    assert only_deep(root).startswith("duplicates: bucket 0 shows 2002 rows for 2000 keys")


def test_the_deletion_vectors_of_old_snapshots(tmp_path):
    root = copy("deletion_vectors.deleted_twice", tmp_path)
    latest = snapshot(root, int((root / "snapshot/LATEST").read_text()))
    live = {each["_FILE_NAME"] for each in records(root / "manifest" / latest["indexManifest"])}
    flip(min(path for path in (root / "index").iterdir() if path.name not in live), -1)
    assert only_deep(root).endswith("fails its checksum")
