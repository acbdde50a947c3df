"""`cpaimon get`."""

import json
import subprocess

import pyarrow.parquet as pq
import pytest
from support.command import environment, failure, output, run
from support.paths import COMMAND


def piped(data, table, *words):
    command = [COMMAND, "get", table.location, "-", "--columns", "v", "--format", "csv", "--no-header", *words]
    return subprocess.run(command, input=data, capture_output=True, env=environment(CPAIMON_WAREHOUSE=""), timeout=60)


def got(table, *words):
    return output("get", table.location, "--columns=v", "-fcsv", "--no-header", *words, CPAIMON_WAREHOUSE="").split()


@pytest.fixture
def pairs(create):
    table = create("name STRING, id INT, v INT", ["name", "id"])
    names = ["eu", "a,b", 'say "x"', " padded ", "two\nlines", ""]
    table.write([{"name": name, "id": -1, "v": v} for v, name in enumerate(names)])
    return table


def test_rows_come_in_the_keys_order():
    words = "get", "shop.orders", 7, 999, 1, 3, 7, "--columns", "id", "--format", "jsonl"
    assert [json.loads(line)["id"] for line in output(*words).splitlines()] == [7, 1, 7]
    assert [json.loads(line)["id"] for line in output(*words, "--snapshot", 1).splitlines()] == [1, 3]
    assert output("get", "shop.orders", 999, "--columns", "id", "--format", "csv") == "id\n"
    assert json.loads(run(*words, "--stats").stderr)["rows"] == 3


def test_output_to_a_file(tmp_path):
    output("get", "shop.orders", 2, 1, "--output", tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet")["item"].to_pylist() == ["coffee beans", "espresso machine"]


def test_a_single_column_is_the_whole_word(create):
    names, numbers, blobs = (create(f"id {kind}, v INT") for kind in ("STRING", "DOUBLE", "BYTES"))
    names.write([{"id": name, "v": v} for v, name in enumerate(["a,b", '"q"', " x", "id", "-x"])])
    numbers.write([{"id": -0.5, "v": 1}, {"id": -5, "v": 2}])
    blobs.write([{"id": b"\0\xff", "v": 1}, {"id": b"", "v": 2}])
    assert got(names, "a,b", '"q"', " x", "x", "--", "-x") == ["0", "1", "2", "4"]
    assert piped(b'id\na,b\n"a,b"\n"""q"""\n" x"\n', names).stdout.split() == [b"3", b"0", b"0", b"1", b"2"]
    assert got(numbers, "-5", "-.5") == ["2", "1"]
    assert got(blobs, "0x00FF", "X'00ff'", "x''", "0x00") == ["1", "1", "2"]
    for wrong in ("AP8=", "0x0", "0xzz"):
        assert "as 0x00ff" in failure(2, "get", blobs.location, wrong, CPAIMON_WAREHOUSE="")


def test_keys_of_several_columns(pairs):
    assert got(pairs, "eu,-1", " eu , -1", '"a,b",-1', '"say ""x""",-1', '" padded ",-1', '"",-1', ",-1") == [*"001235"]


def test_a_csv_of_keys_finds_its_rows(pairs):
    def read(columns, *words):
        return output("read", pairs.location, "--columns", columns, "--format", "csv", *words, CPAIMON_WAREHOUSE="")

    assert piped(read("name,id").encode(), pairs).stdout.decode() == read("v", "--no-header")
    assert piped(b"\xef\xbb\xbfName, ID\r\n\r\neu,-1\r\neu,-1", pairs).stdout == b"0\n0\n"
    assert (piped(b"", pairs).returncode, piped(b"", pairs).stdout) == (0, b"")
    assert piped(b'"two\nlines",-1\neu,-1\n' * 9000, pairs).stdout == b"4\n0\n" * 9000


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"eu\n", "a key has 1 value; write each as name,id"),
        (b"eu,1,2\n", "3 values"),
        (b"eu,-1\neu,one\n", "'id' takes a number, not 'one'"),
        (b'"eu,-1\n', "never closed"),
        (b'"e"u,-1\n', "quote"),
        ("eu,-1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_key_is_a_wrong_call(pairs, data, words):
    done = piped(data, pairs)
    assert (done.returncode, words in done.stderr.decode()) == (2, True), done.stderr


def test_other_wrong_calls():
    assert "needs keys" in failure(2, "get", "shop.orders")
    assert "no primary key" in failure(2, "get", "shop.visits", 1)
    assert "does not take --filter" in failure(2, "get", "shop.orders", 1, "--filter", "id = 1")
    assert "get TABLE KEY..." in output("help", "get")
