"""Java Paimon and cpaimon take turns as one consumer."""

import subprocess
from pathlib import Path

import cpaimon
import pytest
from support.paths import ROOT


@pytest.fixture
def table(tmp_path):
    table = cpaimon.connect(tmp_path).create_table("db.t", "id INT", primary_keys=["id"], options={"write-only": True})
    for id in range(1, 7):
        table.write([{"id": 10 * id}, {"id": 10 * id + 1}])
    return table


@pytest.fixture
def java(table):
    jars = subprocess.check_output([ROOT / "tests/conformance/lib/classpath", "2.1.0"], text=True).strip()
    words = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", jars]
    words += [Path(__file__).with_name("ConsumerClient.java"), table.location]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return next(line for line in process.stdout if line.startswith("reply ")).removeprefix("reply ").strip()

        yield ask


def test_each_resumes_where_the_other_stopped_and_expiry_waits(table, java):
    def read(**settings):
        return [id for batch in table.stream(consumer="job", **settings) for id in batch["id"].to_pylist()]

    assert read(start="earliest", until=2) == [10, 11, 20, 21]
    assert java("expire") == "3"
    assert java("read job") == "30 31"
    assert read(until=4, before_images=True) == [40, 41]

    # Java knows no place within a snapshot, so it reads that one again.
    assert read(limit=1) == [50]
    assert java("list") == "{job=5}"
    assert java("expire") == "5"
    assert java("read job") == "50 51"
    assert read(until="latest") == [60, 61]
