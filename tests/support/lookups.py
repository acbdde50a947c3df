"""Checks a lookup against a scan."""

from collections import defaultdict

import pyarrow as pa
from support.differences import rows_of


def check_lookup(lookup, scanned, other_keys=()):
    """`scanned` has the key's columns and the lookup's. `other_keys` are tables of keys that it may lack."""
    key_names, expected = lookup.primary_keys, scanned.select(lookup.schema.names)
    positions = defaultdict(list)
    for at, key in enumerate(rows_of(scanned, key_names)):
        positions[key].append(at)
    for keys in [scanned, *other_keys]:
        found = lookup.get_many(keys)
        found.validate(full=True)
        assert found.schema == expected.schema
        if keys is scanned and found.equals(expected):
            continue
        wanted = [positions[key] for key in rows_of(keys, key_names) if key in positions]
        assert found.num_rows == len(wanted)
        if found.equals(expected.take(pa.array([choices[0] for choices in wanted], pa.int64()))):
            continue
        # NaN equals nothing, and a table whose writer erred may have a key twice.
        rows = rows_of(expected, expected.schema.names)
        for row, choices in zip(rows_of(found, expected.schema.names), wanted, strict=True):
            assert row in [rows[at] for at in choices]


def plain_rows(table):
    """Without those that have a value which Python cannot hold."""
    for at in range(table.num_rows):
        try:
            yield table.slice(at, 1).to_pylist()[0]
        except (OverflowError, ValueError, KeyError, pa.ArrowException):
            continue


def same_values(a, b):
    """Equal and of one type, with NaN equal to NaN."""
    if isinstance(a, dict) and isinstance(b, dict):
        return list(a) == list(b) and all(map(same_values, a.values(), b.values()))
    if isinstance(a, (list, tuple)) and type(a) is type(b):
        return len(a) == len(b) and all(map(same_values, a, b))
    return type(a) is type(b) and str(a) == str(b)


def check_single_keys(lookup, scanned):
    """For a lookup of all columns, and a table that has each key once."""
    for row in plain_rows(scanned):
        found = lookup.get(tuple(row[name] for name in lookup.primary_keys))
        assert same_values(found, row), (found, row)
