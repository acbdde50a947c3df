"""Deletes and updates on copies of the tables that other writers made."""

import shutil
from collections import Counter

import cpaimon
import pyarrow as pa
from cpaimon.filters import sql
from support.modify_model import EFFORT
from support.paths import WAREHOUSE
from support.replay import EVERY_LEVEL

STRIDE = max(16 // EFFORT, 1)
TABLES = sorted(path.parent.relative_to(WAREHOUSE).as_posix() for path in WAREHOUSE.glob("*/*/snapshot"))
MOST_ROWS = 3000


def read(table, condition=None):
    return table.scan(filter=condition, options=EVERY_LEVEL).to_arrow()


def texts(arrow):
    """Rows as text, so that NaN equals NaN."""
    return Counter(zip(*([repr(value) for value in column] for column in arrow.columns)))


def is_plain(column):
    kinds = (pa.types.is_integer, pa.types.is_string, pa.types.is_date, pa.types.is_decimal)
    return any(is_kind(column.type) for is_kind in kinds) and middle(column) is not None


def middle(column):
    values = sorted(value for value in column.drop_null().to_pylist() if "\0" not in str(value))
    return values[len(values) // 2] if values else None


def check_table(table):
    """False if it has nothing to filter by."""
    before = read(table)
    names = [name for name in before.column_names if is_plain(before[name])]
    if not names:
        return False
    free = [name for name in names if name not in table.primary_keys + table.partition_keys]
    if free:
        condition, name = f"{sql.column(names[:1])} >= {sql.literal(middle(before[names[0]]))}", free[-1]
        matching, value = read(table, condition), middle(before[name])
        assert table.update({name: value}, condition).rows == len(matching)
        values = pa.array([value] * len(matching), before[name].type)
        changed = matching.set_column(matching.column_names.index(name), name, values)
        expected = texts(before) - texts(matching) + texts(changed)
        before = read(table)
        assert texts(before) == expected, table.location
    condition = f"{sql.column(names[-1:])} = {sql.literal(middle(before[names[-1]]))}"
    matching = read(table, condition)
    assert table.delete(condition).rows == len(matching) > 0
    assert texts(read(table)) == texts(before) - texts(matching), table.location
    return True


def copy_if_writable(name, folder):
    """None for a table that cannot be read or written, is large, or has files or rows elsewhere."""
    try:
        original = cpaimon.open_table(WAREHOUSE / name)
        if any("external" in key or key.startswith(("branch", "scan.")) for key in original.options):
            return None
        original.writer().close()
        if original.scan().count() > MOST_ROWS:
            return None
        texts(read(original))
    except (cpaimon.Error, ValueError, OverflowError):
        return None
    return cpaimon.open_table(shutil.copytree(WAREHOUSE / name, folder / name))


def test_just_the_matching_rows_change(tmp_path):
    sample = TABLES[::STRIDE]
    copies = (copy_if_writable(name, tmp_path) for name in sample)
    assert sum(check_table(table) for table in copies if table is not None) > len(sample) // 2
