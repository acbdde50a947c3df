"""The global indexes of other projects' tables."""

import random

import cpaimon
import pytest
from support.index_filters import compare, random_filters
from support.paths import CORPUS

TABLES = sorted(
    folder.parent
    for folder in CORPUS.glob("more/**/snapshot")
    if "btree" in folder.parent.name or "global_index" in str(folder.relative_to(CORPUS))
)


@pytest.mark.filterwarnings("error::cpaimon.ReadWarning")
@pytest.mark.parametrize("location", TABLES, ids=lambda path: str(path.relative_to(CORPUS)))
def test_indexes_rule_out_rows_and_change_no_result(location):
    table = cpaimon.open_table(location)
    assert sum(compare(table, filter) for filter in random_filters(table, random.Random(1), 60)) > 0
