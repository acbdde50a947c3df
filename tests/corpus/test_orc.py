"""Each ORC file of the corpus reads as pyarrow reads it, or is refused by name."""

import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import orc
from support.file_driver import ReadError, assert_same_rows, read_file
from support.paths import CORPUS

FOLDER = CORPUS / "orc"
NAMES = sorted(path.name for path in FOLDER.glob("*.orc"))

REFUSED = {
    "TestOrcFile.testTimestamp.orc": "rows are not structs",
    "TestOrcFile.testWithoutCompressionBlockSize.orc": "rows are not structs",
    "TestOrcFile.testUnionAndTimestamp.orc": "column 'union': Paimon has no type for an ORC union",
}


def expected_rows(name):
    table = orc.read_table(FOLDER / name)
    if name == "orc-file-11-format.orc":
        # Hive 0.11 states no scale. pyarrow cuts at six digits, where Java keeps all seven.
        decimals = [Decimal("12345678.6547456"), Decimal("12345678.6547457")]
        column = pa.array(decimals * (len(table) // 2))
        table = table.set_column(table.column_names.index("decimal1"), "decimal1", column)
    return table


def test_the_corpus_is_there():
    assert len(NAMES) > 30


@pytest.mark.parametrize("name", NAMES)
def test_reads_as_pyarrow_does(name):
    if name in REFUSED:
        with pytest.raises(ReadError, match=REFUSED[name]):
            read_file(FOLDER / name)
        return
    expected = expected_rows(name)
    assert_same_rows(read_file(FOLDER / name).table, expected)

    chance = random.Random(name)
    for share in (0.45, 0.0005):
        rows = [chance.random() < share for _ in range(len(expected))]
        selected = read_file(FOLDER / name, rows=rows).table
        assert_same_rows(selected, expected.filter(pa.array(rows, pa.bool_())))


@pytest.mark.parametrize("name", ["bad_bloom_filter_1.6.0.orc", "bad_bloom_filter_1.6.11.orc"])
def test_bloom_filters_of_old_cpp_writers_lose_no_row(name):
    for value in orc.read_table(FOLDER / name)["id"].to_pylist():
        assert len(read_file(FOLDER / name, filter=f"id = {value}").table) == 1


def test_prunes_by_the_row_index():
    path = FOLDER / "TestOrcFile.testPredicatePushdown.orc"
    read = read_file(path, filter="int1 >= 300000 AND int1 < 600000")
    assert read.kept == [[1000, 2000]]
    assert read.table["int1"].to_pylist() == list(range(300000, 600000, 300))


def test_prunes_by_stripe():
    path = FOLDER / "orc_split_elim.orc"
    whole = orc.read_table(path)
    read = read_file(path, filter="userid = 2")
    assert read.kept == [[0, 5000]]
    assert_same_rows(read.table, whole.filter(pc.field("userid") == 2))
