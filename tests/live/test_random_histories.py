"""Streams and incremental reads of random histories that Java Paimon commits."""

import itertools
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support.differences import States
from support.paths import ROOT
from support.replay import History, applied, check_differences, check_replay, tag_every_snapshot

APPEND_TABLES = ["plain", "bucketed", "vectors", "bucketed_vectors", "columns", "columns_vectors"]
KEY_TABLES = ["unmerged", "compacting", "dynamic", "key_vectors", "summed", "input"]
DEFERRING_TABLES = ["lookup", "lookup_later", "full_compaction"]


@pytest.fixture(scope="module", params=os.environ.get("CPAIMON_HISTORY_SEEDS", "1,2").split(","))
def database(request, tmp_path_factory):
    suite = tmp_path_factory.mktemp("histories")
    variables = {"SUITE": str(suite), "RECIPES": str(Path(__file__).with_name("recipes")), "SEED": request.param}
    subprocess.run([ROOT / "tests/conformance/recipes/write"], env=os.environ | variables, check=True)
    for table in (suite / "warehouse/histories.db").iterdir():
        tag_every_snapshot(table)
    return suite / "warehouse/histories.db"


@pytest.mark.parametrize("filter", [None, "id < 9 AND part <> 1"])
@pytest.mark.parametrize("name", APPEND_TABLES + KEY_TABLES)
def test_a_replay_equals_the_table_at_every_snapshot(database, name, filter):
    check_replay(History(database / name, filter))


@pytest.mark.parametrize("name", DEFERRING_TABLES)
def test_a_changelog_retracts_exactly_what_it_gave(database, name):
    history = History(database / name)
    changes = itertools.chain(*history.streamed().values())
    assert applied(Counter(), changes) == history.state(max(history.snapshots))


@pytest.mark.parametrize("name", APPEND_TABLES + KEY_TABLES + DEFERRING_TABLES)
def test_two_tags_differ_by_exactly_the_rows_that_differ(database, name):
    history = History(database / name)
    check_differences(history, itertools.combinations(history.snapshots, 2))


@pytest.mark.parametrize("name", APPEND_TABLES)
def test_a_filter_on_values_keeps_the_changes_of_the_rows_that_match(database, name):
    history = History(database / name, "amount = 1")
    check_replay(history)
    check_differences(history, ((id, max(history.snapshots)) for id in history.snapshots))


@pytest.mark.parametrize("name", APPEND_TABLES + KEY_TABLES + DEFERRING_TABLES)
def test_diffs_and_before_images_are_the_differences_of_reads(database, name):
    states = States(database / name)
    ids = list(states.snapshots)
    assert sum(states.check_diff(start, end) for start, end in itertools.permutations(ids[::3], 2)) > 0
    states.check_diff(ids[0], ids[-1], "amount = 1")
    if states.table.primary_keys:
        states.check_before_images()
        states.check_before_images("amount = 1")
