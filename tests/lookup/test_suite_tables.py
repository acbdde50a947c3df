"""On every key table of the conformance suite, a lookup equals the scan."""

import json

import cpaimon
import pytest
from support.differences import rows_of
from support.lookups import check_lookup, check_single_keys
from support.paths import SUITE, WAREHOUSE

MANY_ROWS = 3000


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
    """Other snapshots give the keys that are absent or deleted. Returns the number of rows that were compared."""
    ids = snapshot_ids(name)
    states = [{}, *({"snapshot": number} for number in sorted({*ids[:1], *ids[-3:-1]}))]
    scans = [(state, rows) for state in states if (rows := scanned(table, **state)) is not None]
    for state, rows in scans:
        if state and rows.num_rows > MANY_ROWS:
            continue
        with table.lookup(**state) as lookup:
            names = lookup.primary_keys
            others = [other for _, other in scans if other is not rows and set(names) <= set(other.schema.names)]
            keys = [other.select(names)[:MANY_ROWS] for other in others]
            check_lookup(lookup, rows, [each for each in keys if each.schema == rows.select(names).schema])
            if not state and rows.num_rows <= MANY_ROWS:
                if len(set(rows_of(rows, names))) == rows.num_rows:
                    check_single_keys(lookup, rows[:50])
                for column in rows.schema.names[-2:]:
                    check_lookup(table.lookup([column]), rows)
    return sum(rows.num_rows for _, rows in scans)


DATABASES = [folder.stem for folder in sorted(WAREHOUSE.glob("*.db")) if any(key_tables(folder.stem))]


@pytest.mark.filterwarnings("ignore::cpaimon.ReadWarning")
@pytest.mark.parametrize("database", DATABASES)
def test_a_lookup_equals_the_scan(database):
    catalog, present = cpaimon.connect(WAREHOUSE), 0
    for name in key_tables(database):
        try:
            table = catalog.table(name)
        except cpaimon.Error:
            continue
        try:
            present += check_table(table, name)
        except (AssertionError, cpaimon.Error) as failure:
            raise AssertionError(name) from failure
    assert present > 0


def cases_with_options():
    for path in sorted((SUITE / "cases").glob("*.jsonl")):
        for case in map(json.loads, path.read_text().splitlines()):
            if case.get("options") and case.get("command", "read") == "read" and "table" in case:
                yield case["table"], json.dumps(case["options"])


@pytest.mark.filterwarnings("ignore::cpaimon.ReadWarning")
def test_a_lookup_heeds_the_options_that_a_scan_does():
    catalog, compared = cpaimon.connect(WAREHOUSE), 0
    names = {name for database in DATABASES for name in key_tables(database)}
    for name, text in dict.fromkeys(cases_with_options()):
        if name.partition("$branch_")[0] not in names or "$" in name.replace("$branch_", "") or "incremental" in text:
            continue
        table, options = catalog.table(name), json.loads(text)
        rows, latest = scanned(table, options=options), scanned(table)
        if rows is not None and rows.num_rows <= MANY_ROWS:
            try:
                check_lookup(table.lookup(options=options), rows, [] if latest is None else [latest])
            except (AssertionError, cpaimon.Error) as failure:
                raise AssertionError(f"{name} {text}") from failure
            compared += 1
    assert compared > 20
