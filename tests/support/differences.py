"""Checks diffs and before-images against two full reads."""

import itertools
from collections import Counter, defaultdict

import cpaimon
import pyarrow as pa
from support.replay import snapshots


def texts(column):
    """As text, so that NaN equals NaN. Python has no value for some dates and times."""
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
    return [repr(value) for value in column.to_pylist()]


def rows_of(arrow, names):
    return list(zip(*(texts(arrow[name]) for name in names)))


def changes_of(arrow):
    names = [name for name in arrow.schema.names if name not in ("_row_kind", "_snapshot_id")]
    return list(zip(arrow["_row_kind"].to_pylist(), rows_of(arrow, names)))


def expected_changes(before, after, keys):
    """`before` and `after` count rows, and `keys` are positions in a row."""
    gone, new = before - after, after - before

    def key(row):
        return tuple(row[at] for at in keys)

    updated = {key(row) for row in gone} & {key(row) for row in new} if keys else set()
    changes = Counter(("-U" if key(row) in updated else "-D", row) for row in gone.elements())
    return changes + Counter(("+U" if key(row) in updated else "+I", row) for row in new.elements())


def check_pairs(changes, keys):
    for at, (kind, row) in enumerate(changes):
        if kind == "-U":
            next_kind, next_row = changes[at + 1]
            assert (next_kind, [next_row[i] for i in keys]) == ("+U", [row[i] for i in keys])


class States:
    """A table's snapshots and tags. A state is an id, a tag's name, or 0."""

    def __init__(self, location, table=None):
        self.table = table or cpaimon.open_table(location)
        self.snapshots = snapshots(location)
        self.tags = sorted(path.name.removeprefix("tag-") for path in location.glob("tag/tag-*"))
        self._rows = {}

    def snapshot(self, state):
        return self.table.snapshot(tag=state) if isinstance(state, str) else self.table.snapshot(state)

    def scan(self, state, filter=None):
        return self.table.scan(filter=filter, **{"tag" if isinstance(state, str) else "snapshot": state})

    def rows(self, state, scan, schema_id, filter=None):
        """The state's rows, with the columns of `scan`."""
        if state == 0:
            return Counter()
        if (state, schema_id, filter) not in self._rows:
            arrow = scan.to_arrow(list(self.scan(state).plan()))
            self._rows[state, schema_id, filter] = Counter(rows_of(arrow, scan.schema.names))
        return self._rows[state, schema_id, filter]

    def expected(self, start, end, filter=None):
        """Also gives the positions of the key. A filter applies to the differences, and leaves their kinds."""
        later = max(
            (state for state in (start, end) if state != 0),
            key=lambda state: (self.snapshot(state).schema_id, self.snapshot(state).id),
        )
        scan, schema = self.scan(later), self.table.load_schema(self.snapshot(later).schema_id)
        keys = [scan.schema.names.index(name) for name in schema.primary_keys]
        changes = expected_changes(self.rows(start, scan, schema.id), self.rows(end, scan, schema.id), keys)
        if filter is not None:
            filtered = self.scan(later, filter)
            matching = self.rows(start, filtered, schema.id, filter) + self.rows(end, filtered, schema.id, filter)
            changes = Counter({change: count for change, count in changes.items() if change[1] in matching})
        return changes, keys

    def check_diff(self, start, end, filter=None):
        """Gives the number of changes."""
        expected, keys = self.expected(start, end, filter)
        named = (f"tag:{state}" if isinstance(state, str) else state for state in (start, end))
        changes = changes_of(self.table.diff(*named, filter=filter))
        assert Counter(changes) == expected, (start, end, filter)
        if filter is None:
            check_pairs(changes, keys)
        return len(changes)

    def check_before_images(self, filter=None):
        """Each snapshot of a table that has kept all of them, and one schema, gives its diff."""
        stream = self.table.stream(filter=filter, start=1, until="latest", before_images=True)
        arrow = pa.Table.from_batches(stream, stream.schema)
        streamed = defaultdict(list)
        for id, change in zip(arrow["_snapshot_id"].to_pylist(), changes_of(arrow)):
            streamed[id].append(change)
        for before, id in itertools.pairwise([0, *self.snapshots]):
            expected, keys = self.expected(before, id, filter)
            assert Counter(streamed[id]) == expected, (id, filter)
            if filter is None:
                check_pairs(streamed[id], keys)
