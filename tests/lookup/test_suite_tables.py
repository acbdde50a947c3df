"""On every key table of the conformance suite, a lookup equals the scan."""

import json
import warnings

import cpaimon
import pytest
from support.differences import rows_of
from support.lookups import check_lookup, check_single_keys
from support.paths import WAREHOUSE

MOST_ROWS = 3000  # Of a large table, evenly spread.


def key_tables(database):
    for folder in sorted((WAREHOUSE / f"{database}.db").iterdir()):
        schema = folder / "schema/schema-0"
        if schema.exists() and json.loads(schema.read_text()).get("primaryKeys"):
            yield f"{database}.{folder.name}"


def scanned(table, **state):
    """None if the table is one of those that must be refused."""
    try:
        return table.scan(**state).to_arrow()
    except cpaimon.Error:
        return None


def snapshot_ids(name):
    files = (WAREHOUSE / name.replace(".", ".db/", 1) / "snapshot").glob("snapshot-*")
    return sorted(int(path.name.removeprefix("snapshot-")) for path in files)


def check_table(table, name):
    """Returns the number of keys that were present, and of those that another snapshot has."""
    ids = snapshot_ids(name)
    states = [{}, *({"snapshot": number} for number in sorted({*ids[:2], *ids[-3:-1]}))]
    scans = [(state, rows) for state in states if (rows := scanned(table, **state)) is not None]
    present = gone = 0
    for state, rows in scans:
        with table.lookup(**state) as lookup:
            names = lookup.primary_keys
            others = [other for _, other in scans if other is not rows and set(names) <= set(other.schema.names)]
            others = [other.select(names) for other in others if other.select(names).schema == rows.select(names).schema]
            check_lookup(lookup, rows, [other for other in others if other.num_rows <= MOST_ROWS])
            keys = set(rows_of(rows, names))
            present += len(keys)
            gone += sum(len(set(rows_of(other[:MOST_ROWS], names)) - keys) for other in others)
            if not state and len(keys) == rows.num_rows:
                check_single_keys(lookup, rows[:50])
        if not state:
            for column in rows.schema.names[-2:]:
                check_lookup(table.lookup([column]), rows)
    return present, gone


DATABASES = [folder.stem for folder in sorted(WAREHOUSE.glob("*.db")) if any(key_tables(folder.stem))]


@pytest.mark.parametrize("database", DATABASES)
def test_a_lookup_equals_the_scan(database):
    catalog, present = cpaimon.connect(WAREHOUSE), 0
    warnings.simplefilter("ignore", cpaimon.ReadWarning)
    for name in key_tables(database):
        try:
            table = catalog.table(name)
        except cpaimon.Error:
            continue
        try:
            present += check_table(table, name)[0]
        except (AssertionError, cpaimon.Error) as failure:
            raise AssertionError(name) from failure
    assert present > 0
