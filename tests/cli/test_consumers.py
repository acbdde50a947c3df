"""`tail --consumer`, and the commands `consumer` and `consumers`."""

import json
import shutil
import subprocess
import time

import pyarrow.parquet as pq
import pytest
from support.command import environment, failure, output
from support.growing import GrowingOrders
from support.paths import COMMAND


class Orders(GrowingOrders):
    def call(self, command, *words):
        return [command, "shop.orders", "-w", self.warehouse, *words]

    def tail(self, *words):
        """The snapshots and ids."""
        text = output(*self.call("tail", "--consumer=job", "--until=latest", "--format=jsonl", *words))
        return [(row["_snapshot_id"], row["id"]) for row in map(json.loads, text.splitlines())]

    def start_tail(self, *words):
        words = self.call("tail", "--consumer=job", "--poll-interval=5ms", "--format=jsonl", *words)
        return subprocess.Popen([COMMAND, *words], stdout=subprocess.PIPE, env=environment(), bufsize=0)

    @property
    def file(self):
        return self.directory / "consumer/consumer-job"

    def next_id(self):
        return json.loads(self.file.read_text())["nextSnapshot"] if self.file.exists() else None


@pytest.fixture
def orders(tmp_path):
    return Orders(tmp_path)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_each_run_goes_on_where_the_last_one_ended(orders):
    assert len(orders.tail("--from=earliest")) == 5
    assert json.loads(orders.file.read_text()) == {"nextSnapshot": 2}
    assert orders.tail("--from=earliest") == []
    orders.commit()
    assert orders.tail() == [(2, 1), (2, 4), (2, 6), (2, 7)]
    assert output(*orders.call("consumers", "--format=csv")) == "consumer_id,next_snapshot_id\njob,3\n"
    assert len(orders.tail("--from=earliest", "-o", "consumer.ignore-progress=true")) == 9


def test_the_start_is_recorded_before_any_row_comes(orders):
    assert orders.tail() == []
    orders.commit()
    assert len(orders.tail()) == 4


def test_a_limit_within_a_snapshot_or_a_full_start_skips_no_row(orders):
    orders.commit()
    first = orders.tail("--from=full", "--limit=2")
    assert orders.next_id() == 2
    assert sorted(first + orders.tail("--limit=3") + orders.tail()) == [(2, id) for id in range(1, 8)]
    assert json.loads(orders.file.read_text()) == {"nextSnapshot": 3}


def test_the_option_consumer_id_only_reads(orders):
    orders.commit()
    output(*orders.call("consumer", "job", "--snapshot=2"))
    before = orders.file.stat()
    assert output(*orders.call("tail", "-o", "consumer-id=job", "--until=latest", "--format=jsonl")).count("\n") == 4
    assert (orders.next_id(), orders.file.stat().st_mtime_ns) == (2, before.st_mtime_ns)


def test_rows_that_are_still_in_the_pipe_are_not_recorded(orders):
    with orders.start_tail("--from=earliest", "--until=latest") as running:
        assert running.stdout.read(1) == b"{"
        running.stdout.close()
    assert orders.next_id() == 1
    assert len(orders.tail()) == 5


def test_a_running_tail_records_each_snapshot_once_it_is_taken(orders):
    with orders.start_tail("--from=earliest") as running:
        try:
            for _ in range(5):
                running.stdout.readline()
            wait_for(lambda: orders.next_id() == 2)
            orders.commit()
            running.stdout.readline()
        finally:
            running.kill()
    assert len(orders.tail()) == 4


def test_an_idle_tail_keeps_its_consumer_from_expiring(orders):
    with orders.start_tail("-o", "consumer.expiration-time=40ms") as running:
        try:
            wait_for(orders.file.exists)
            first = orders.file.stat().st_mtime_ns
            wait_for(lambda: orders.file.stat().st_mtime_ns > first)
        finally:
            running.kill()
    assert orders.next_id() == 2


def test_an_output_that_fails_records_nothing(orders):
    failure(1, *orders.call("tail", "--consumer=job", "--from=earliest", "--until=latest", "--output=/dev/full"))
    assert orders.next_id() == 1


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
def test_an_earlier_runs_file_is_never_written_over(orders, tmp_path, name):
    def count(path):
        return len(pq.read_table(path)) if path.suffix == ".parquet" else path.read_text().count("\n")

    words = orders.call("tail", "--consumer=job", "--from=earliest", "--until=latest", "--output", tmp_path / name)
    output(*words)
    output(*words)
    orders.commit()
    output(*words)
    assert [count(path) for path in sorted(tmp_path.glob("out.*"))] == [5, 4]


def test_a_restarted_tail_sets_its_growing_file_aside(orders, tmp_path):
    for next_id in (2, 3):
        with orders.start_tail("--from=earliest", "--output", tmp_path / "out.jsonl") as running:
            try:
                wait_for(lambda wanted=next_id: orders.next_id() == wanted)
            finally:
                running.kill()
        orders.commit()
    assert [path.read_text().count("\n") for path in sorted(tmp_path.glob("out.*"))] == [5, 4]


def test_a_state_file_decides_and_the_consumer_follows_it(orders, tmp_path):
    state = f"--state-file={tmp_path / 'state'}"
    orders.tail("--from=earliest", state)
    orders.commit()
    output(*orders.call("consumer", "job", "--snapshot=3"))
    assert len(orders.tail(state)) == 4
    assert orders.next_id() == 3


def test_a_consumer_out_of_reach_is_an_error(orders):
    orders.commit()
    output(*orders.call("consumer", "job", "--snapshot=1"))
    orders.expire(1)
    words = orders.call("tail", "--consumer=job", "--until=latest")
    assert "consumer 'job': the stream has missed" in failure(1, *words)
    orders.file.write_text('{"nextSnapshot": 7}')
    assert "ends at snapshot 2" in failure(1, *words)
    assert orders.next_id() == 7


def test_a_consumer_is_set_and_deleted(orders):
    def consumer(*words):
        return output(*orders.call("consumer", "job", *words))

    assert consumer("--snapshot=2", "--dry-run") == "Would set consumer 'job' of shop.orders to read snapshot 2 next\n"
    assert not orders.file.parent.exists()
    assert json.loads(consumer("--snapshot=2", "--format=jsonl")) == {"consumer_id": "job", "next_snapshot_id": 2}
    assert "from 1 to 2, not 3" in failure(1, *orders.call("consumer", "job", "--snapshot=3"))
    assert "either --snapshot" in failure(2, *orders.call("consumer", "job"))
    assert "job" in failure(1, *orders.call("consumer", "jb", "--delete"))
    consumer("--delete", "--dry-run")
    assert orders.next_id() == 2
    orders.file.write_text("damaged")
    assert consumer("--delete") == "Deleted consumer 'job' of shop.orders\n"
    assert "has no consumer 'job'" in consumer("--delete", "--if-exists")


def test_each_branch_has_its_own_consumers(orders):
    branch = orders.directory / "branch/branch-dev"
    for folder in ("schema", "snapshot"):
        shutil.copytree(orders.directory / folder, branch / folder)
    assert len(orders.tail("--branch=dev", "--from=earliest")) == 5
    output(*orders.call("consumer", "other", "--branch=dev", "--snapshot=1"))
    assert sorted(path.name for path in branch.glob("consumer/*")) == ["consumer-job", "consumer-other"]
    assert not orders.file.parent.exists()


@pytest.mark.parametrize("name", ["", "..", "../../escape", "a/b", "a\\b", "a:b", "a\nb", " a", "x" * 300])
def test_a_name_is_no_path(orders, name):
    before = sorted(orders.warehouse.parent.rglob("*"))
    assert "consumer" in failure(2, *orders.call("tail", f"--consumer={name}", "--until=latest"))
    assert "consumer" in failure(2, *orders.call("consumer", name, "--snapshot=1"))
    assert sorted(orders.warehouse.parent.rglob("*")) == before


def test_deleting_by_a_path_deletes_nothing(orders):
    (orders.directory / "consumer/consumer-x").mkdir(parents=True)
    failure(2, *orders.call("consumer", "x/../../schema/schema-0", "--delete"))
    assert (orders.directory / "schema/schema-0").exists()
