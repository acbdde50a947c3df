"""Diffs and before-images of the conformance suite's tables, against two full reads."""

import itertools
import os
import random

import cpaimon
import pytest
from support.differences import States
from support.paths import WAREHOUSE
from support.tables import directory

pytestmark = pytest.mark.filterwarnings("ignore::cpaimon.ReadWarning")

SEED = int(os.environ.get("CPAIMON_TEST_SEED", "1"))
SAMPLE = 40 * int(os.environ.get("CPAIMON_TEST_EFFORT", "1"))
# One of each kind that a diff treats in a way of its own.
ALWAYS = [
    "combinations.fallback_renamed",
    "filters.bucket_rescaled",
    "history.fallback_key_table",
    "history.fallback_travel",
    "merge.rescaled",
    "modern.clustered",
    "modern.column_files",
    "modern.nested_field_files",
]


def sampled_tables():
    """Of those with a history, and small enough to compare in Python."""
    folders = sorted(path for path in WAREHOUSE.glob("*/*") if len(list(path.glob("snapshot/snapshot-*"))) > 1)
    names = [f"{path.parent.stem}.{path.name}" for path in folders if not path.name.endswith(("32", "64"))]
    return sorted({*ALWAYS, *random.Random(SEED).sample(names, min(SAMPLE, len(names)))})


def is_readable(states, state):
    try:
        states.scan(state).count()
        states.expected(0, state)
    except cpaimon.Error:
        return False
    return True


@pytest.mark.parametrize("name", sampled_tables())
def test_a_diff_is_the_difference_of_two_reads(name):
    states = States(directory(name))
    ids = list(states.snapshots)[-8:]
    readable = [state for state in [*states.tags[:2], *ids] if is_readable(states, state)]
    for state in {*ids} - {*readable}:
        with pytest.raises(cpaimon.Error):
            states.table.diff(0, state)
    assert readable or name not in ALWAYS
    for start, end in itertools.pairwise([0, *readable, *readable[:1]]):
        try:
            states.expected(start, end)
        except cpaimon.BadValueError:  # An old value does not fit its column's new type.
            continue
        states.check_diff(start, end)

    has_one_schema = len(list(directory(name).glob("schema/*"))) == 1
    if states.table.primary_keys and has_one_schema and ids[0] == 1 and {*ids} <= {*readable}:
        states.check_before_images()


def test_row_ids_are_compared_through_their_system_table():
    tracked = [
        path
        for path in sorted(WAREHOUSE.glob("*/*"))
        if (path / "snapshot/snapshot-2").exists() and "row-tracking.enabled" in (path / "schema/schema-0").read_text()
    ]
    changes = 0
    for path in tracked[:8]:
        states = States(path, cpaimon.open_table(path).system_table("row_tracking"))
        ids = [id for id in states.snapshots if is_readable(states, id)]
        changes += sum(states.check_diff(start, end) for start, end in itertools.pairwise(ids))
    assert changes > 0
