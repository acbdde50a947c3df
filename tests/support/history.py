"""Looking at a table's history, and at the files that hold it."""

import json
import os
import time
from pathlib import Path


def files_of(table):
    """Each file's size, by its location."""
    return {str(path): path.stat().st_size for path in Path(table.location).rglob("*") if path.is_file()}


def rows_of(table, **choice):
    return sorted(tuple(row.values()) for row in table.scan(**choice).to_arrow().to_pylist())


def column_of(table, system_table, column, **choice):
    return table.system_table(system_table).scan(**choice).to_arrow()[column].to_pylist()


def snapshots_of(table, **choice):
    return column_of(table, "snapshots", "snapshot_id", **choice)


def tags_of(table, **choice):
    return dict(zip(*(column_of(table, "tags", name, **choice) for name in ("tag_name", "snapshot_id"))))


def overwrite(table, *numbers):
    """Each commit leaves the last one's file to older snapshots alone."""
    for number in numbers:
        table.overwrite([{"id": 0, "n": number}])
    return table


def edit(table, path, **members):
    file = Path(table.location, path)
    file.write_text(json.dumps(json.loads(file.read_text()) | members))


def backdate(path, hours):
    os.utime(path, (time.time() - hours * 3600,) * 2, follow_symlinks=False)


def as_planned(table, call, *arguments, **named):
    """Makes a call after its dry run, which must change nothing and foretell what goes."""
    before = files_of(table)
    plan = call(*arguments, **named, dry_run=True)
    assert files_of(table) == before
    done = call(*arguments, **named)
    assert done == plan
    assert done.bytes == sum(before[location] for location in done.locations)
    return done, before.keys() - files_of(table).keys()
