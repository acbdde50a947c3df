import csv
import io
import json
import random
import struct
from decimal import Decimal

import pyarrow as pa
import pytest
from writer_binding import text

# A value, its CSV and its JSON.
SPELLINGS = [
    (pa.array([True]), "true", "true"),
    (pa.array([-(2**63)]), "-9223372036854775808", "-9223372036854775808"),
    (pa.array([0.1], pa.float32()), "0.1", "0.1"),
    (pa.array([-0.0]), "-0.0", "-0.0"),
    (pa.array([float("nan")]), "NaN", '"NaN"'),
    (pa.array([float("-inf")]), "-Infinity", '"-Infinity"'),
    (pa.array([Decimal("-0.50")], pa.decimal128(38, 2)), "-0.50", "-0.50"),
    (pa.array([19782], pa.date32()), "2024-02-29", '"2024-02-29"'),
    (pa.array([61001], pa.time32("ms")), "00:01:01.001", '"00:01:01.001"'),
    (pa.array([0], pa.timestamp("s")), "1970-01-01 00:00:00", '"1970-01-01T00:00:00"'),
    (pa.array([-1], pa.timestamp("ns", "UTC")), "1969-12-31 23:59:59.999999999Z", '"1969-12-31T23:59:59.999999999Z"'),
    (pa.array([None], pa.string()), "", "null"),
    (pa.array([""]), '""', '""'),
    (pa.array([" a"]), '" a"', '" a"'),
    (pa.array(['a,"b"\n']), '"a,""b""\n"', r'"a,\"b\"\n"'),
    (pa.array(["\x1b\x7f\x9b¡"]), '"\x1b\x7f\x9b¡"', r'"\u001b\u007f\u009b¡"'),
    (pa.array([b""]), '""', '""'),
    (pa.array([b"\x00\xff"], pa.large_binary()), "AP8=", '"AP8="'),
    (pa.array([[1, None]]), '"[1,null]"', "[1,null]"),
    (
        pa.array([{"a": "x", "b": []}], pa.struct({"a": pa.string(), "b": pa.list_(pa.int8())})),
        '"{""a"":""x"",""b"":[]}"',
        '{"a":"x","b":[]}',
    ),
    (pa.array([[(1, None)]], pa.map_(pa.int32(), pa.string())), '"{""1"":null}"', '{"1":null}'),
    (pa.array([[(["k"], 1)]], pa.map_(pa.list_(pa.string()), pa.int32())), r'"{""[\""k\""]"":1}"', r'{"[\"k\"]":1}'),
]


@pytest.mark.parametrize(("values", "in_csv", "in_json"), SPELLINGS)
def test_spelling(values, in_csv, in_json):
    assert text("csv", {"v": values}) == f"v\n{in_csv}\n"
    assert text("jsonl", {"v": values}) == f'{{"v":{in_json}}}\n'


def test_random_text_and_doubles_survive():
    r = random.Random(1)
    strings = ["".join(r.choices(',"\\\n\r\t\x01 a\x85é漢😀', k=r.randint(0, 8))) for _ in range(3000)]
    doubles = [struct.unpack("d", struct.pack("Q", r.getrandbits(62)))[0] for _ in strings]
    columns = {'s,"': strings, "d": doubles}
    lines = text("jsonl", columns).split("\n")[:-1]
    assert [json.loads(line) for line in lines] == pa.table(columns).to_pylist()
    header, *rows = csv.reader(io.StringIO(text("csv", columns), newline=""))
    assert header == list(columns)
    assert [(string, float(double)) for string, double in rows] == list(zip(strings, doubles))


def test_a_spreadsheet_runs_no_text_as_a_formula():
    columns = {"=h": ["=1+1", " +x", "\t@a", "-", "a;=b"], "n": [-1.5, float("-inf"), None, 2.0, 3.0]}
    assert text("csv", columns, for_spreadsheet=True).split("\n") == [
        '\ufeff"\'=h","n"',
        '"\'=1+1",-1.5',
        '"\' +x","\'-Infinity"',
        '"\'\t@a",',
        '"\'-",2.0',
        '"a;=b",3.0',
        "",
    ]


def test_a_table_aligns_wide_and_combining_characters():
    assert text("table", {"name": ["漢字です", "e\u0301", None, "NULL"], "n": [1, 200, None, 3]}).splitlines() == [
        "name         n",
        "--------  ----",
        "漢字です     1",
        "e\u0301          200",
        "NULL      NULL",
        '"NULL"       3',
    ]


@pytest.mark.parametrize(("format", "settings"), [("table", {}), ("csv", {"for_terminal": True})])
def test_nothing_drives_the_terminal(format, settings):
    shown = text(format, {"\x07": ["\x1b[2J\n\x9b\u202e"]}, **settings).splitlines()
    assert (shown[0], shown[-1]) == (r"\x07", r"\x1b[2J\n\x9b\u202e")


def test_a_table_fits_its_width_and_never_cuts_a_number():
    columns = {"id": [1234567890123456789], "note": ["漢" * 30], "more": ["x" * 30], "last": [1]}
    assert text("table", columns, width=40).splitlines() == [
        "                 id  note",
        "-------------------  -------------------",
        "1234567890123456789  漢漢漢漢漢漢漢漢漢…",
        "2 more columns: more, last",
    ]
    assert text("table", columns, width=1).splitlines()[2] == "1234567890123456789"


def test_a_long_table_has_one_header_and_every_row():
    lines = text("table", {"s": ["x" * (row // 500) + "y" for row in range(2500)]}).splitlines()
    assert [line.count("y") for line in lines] == [0, 0] + [1] * 2500
    assert text("table", {"s": pa.array([], pa.string())}) == "s\n-\n"
    assert text("csv", {"s": ["a"]}, no_header=True) == "a\n"
