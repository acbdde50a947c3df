"""Every kind of table, against a model."""

from pathlib import Path

import pytest
from support.committing import orphans
from support.modify_model import EFFORT, KINDS, NAMES, Model, as_counter, create, replayed, rows_in


def streamed(table):
    rows = [row for batch in table.stream(start="earliest", until="latest") for row in batch.to_pylist()]
    return [(row["_row_kind"], tuple(row[name] for name in NAMES)) for row in rows]


@pytest.mark.parametrize("seed", range(EFFORT))
@pytest.mark.parametrize("kind", KINDS)
def test_rows_are_as_in_the_model(catalog, kind, seed):
    table, model = create(catalog, kind), Model(kind, seed)
    for _ in range(14 if seed else 9):
        model.step(table)
    expected = as_counter(model.rows)
    assert orphans(Path(table.location)) == set()

    if model.options.get("changelog-producer") in ("lookup", "full-compaction") or not model.keys:
        assert replayed(streamed(table), []) == expected
    elif "merge-engine" not in model.options:
        assert replayed(streamed(table), ["part", "id"]) == expected
    table.compact(full=True)
    assert rows_in(table) == expected
