"""Streams that keep their progress in a consumer or a state file."""

import json
import shutil

import cpaimon
import pytest
from support.command import failure, output


@pytest.fixture
def table(growing):
    growing.commit()
    growing.commit()
    return cpaimon.open_table(growing.directory)


@pytest.fixture(params=["consumer", "state_file", "both"])
def follow(request, table, tmp_path):
    places = {"consumer": "job", "state_file": tmp_path / "state"}
    chosen = places if request.param == "both" else {request.param: places[request.param]}
    return lambda **settings: table.stream(**{"start": "earliest", "until": "latest"} | chosen | settings)


def snapshot_ids(stream):
    return [id for batch in stream for id in batch["_snapshot_id"].to_pylist()]


def test_a_stream_that_was_read_to_its_end_has_nothing_more(follow):
    ended = follow()
    assert snapshot_ids(ended) == [1] * 5 + [2] * 4 + [3] * 3
    assert snapshot_ids(follow()) == []
    assert list(ended) == []


def test_the_batch_at_which_a_loop_is_left_comes_again(follow):
    with follow() as stream:
        for batch in stream:
            if batch["_snapshot_id"][0].as_py() == 2:
                break
    assert snapshot_ids(follow()) == [2] * 4 + [3] * 3


def test_a_stream_that_is_never_closed_keeps_the_snapshots_that_were_done(follow):
    stream = follow(batch_rows=3)
    assert [len(next(stream)) for _ in range(4)] == [3, 2, 3, 1]
    del stream
    assert snapshot_ids(follow(batch_rows=3)) == [2] * 4 + [3] * 3


def test_closing_keeps_the_place_within_a_snapshot(follow):
    with follow(batch_rows=2) as stream:
        next(stream), next(stream)
    assert snapshot_ids(follow(batch_rows=2, limit=4)) == [1, 1, 1, 2]
    assert snapshot_ids(follow(batch_rows=2)) == [2] * 3 + [3] * 3


def test_progress_can_be_acknowledged_by_hand(follow):
    with follow(auto_acknowledge=False) as stream:
        next(stream)
        stream.acknowledge()
        assert len(snapshot_ids(stream)) == 7
    with follow(auto_acknowledge=False) as stream:
        assert len(stream.to_reader().read_all()) == 7
        stream.acknowledge()
    assert snapshot_ids(follow()) == []


def test_a_start_at_the_latest_is_kept_at_once(growing, tmp_path):
    table = cpaimon.open_table(growing.directory)
    places = [{"consumer": "job"}, {"state_file": tmp_path / "state"}]
    for place in places:
        table.stream(**place, auto_acknowledge=False).close()
    growing.commit()
    assert [snapshot_ids(table.stream(**place, until="latest")) for place in places] == [[2] * 4] * 2


def test_progress_passes_snapshots_that_give_no_rows(table):
    assert snapshot_ids(table.stream(filter="id = 99", start="earliest", until="latest", consumer="job")) == []
    assert table.consumers() == {"job": 4}


def test_tail_and_python_take_turns_at_one_state_file(table, tmp_path):
    state, changes = tmp_path / "state", tmp_path / "changes.jsonl"
    words = "tail", table.location, "--from=earliest", "--state-file", state, "--output", changes
    output(*words, "--until=1", CPAIMON_WAREHOUSE="")
    with table.stream(state_file=state, until=2) as stream:
        assert "in use" in failure(1, *words, "--until=1", CPAIMON_WAREHOUSE="")
        with pytest.raises(cpaimon.StorageError, match="in use"):
            table.stream(state_file=state)
        assert snapshot_ids(stream) == [2] * 4
    output(*words, "--until=3", CPAIMON_WAREHOUSE="")
    assert [json.loads(line)["_snapshot_id"] for line in changes.read_text().splitlines()] == [1] * 5 + [3] * 3


@pytest.mark.parametrize("text", [b"earliest", b"2", b"{", b'{"version": 1}', b"{\xff"])
def test_a_damaged_state_file_is_named_and_left_alone(table, tmp_path, text):
    (tmp_path / "state").write_bytes(text)
    with pytest.raises(cpaimon.CorruptError, match="state'"):
        table.stream(state_file=tmp_path / "state")
    assert (tmp_path / "state").read_bytes() == text


def test_a_wrong_request_leaves_no_consumer_and_no_file(table, tmp_path):
    with pytest.raises(cpaimon.NotFoundError):
        table.stream(["nothing"], consumer="job", state_file=tmp_path / "state")
    assert (table.consumers(), (tmp_path / "state").exists()) == ({}, False)
    with pytest.raises(cpaimon.InvalidArgumentError, match="neither a consumer"):
        table.stream().acknowledge()


def test_acknowledging_does_not_bring_a_dropped_table_back(table):
    stream = table.stream(start="earliest", consumer="job")
    next(stream)
    shutil.rmtree(table.location)
    with pytest.raises(cpaimon.NotFoundError):
        stream.acknowledge()
    with pytest.raises(FileNotFoundError):
        shutil.rmtree(table.location)


def test_consumers_are_set_listed_and_deleted(table):
    table.set_consumer("é job", 3)
    assert table.consumers() == {"é job": 3}
    assert snapshot_ids(table.stream(consumer="é job", until="latest")) == [3] * 3
    table.delete_consumer("é job")
    table.delete_consumer("é job", if_exists=True)
    with pytest.raises(cpaimon.NotFoundError, match="no consumer"):
        table.delete_consumer("é job")
    with pytest.raises(cpaimon.InvalidArgumentError):
        table.set_consumer("../job", 1)
    assert table.consumers() == {}


@pytest.mark.parametrize(
    ("settings", "again"),
    [({"start": "earliest"}, []), ({"start": 2, "limit": 1}, []), ({"start": "full", "limit": 1}, [1] * 5)],
    ids=["past it", "within the next snapshot", "within a full start"],
)
def test_a_rollback_takes_a_consumer_back_with_it(table, settings, again):
    snapshot_ids(table.stream(consumer="job", until="latest", **settings))
    with pytest.warns(cpaimon.ReadWarning, match="consumer 'job'"):
        table.rollback(1)
    table.write([{"id": 9, "item": "spoon"}])
    assert snapshot_ids(table.stream(consumer="job", until="latest")) == [*again, 2]
