import json
import threading

import cpaimon
import pyarrow as pa
import pyarrow.compute as pc
import pytest


def changes(batches):
    return [(row["id"], row["_row_kind"]) for batch in batches for row in batch.to_pylist()]


def test_a_position_resumes_after_any_batch(orders):
    stream = orders.stream(["id"], start="earliest", until="latest", batch_rows=2)
    assert stream.schema.names == ["id", "_row_kind", "_snapshot_id"]
    seen = [(batch, stream.position) for batch in stream]
    assert len(changes(batch for batch, _ in seen)) == 12
    for index, (_, position) in enumerate(seen):
        resumed = orders.stream(["id"], start=position, until=3, batch_rows=2)
        assert changes(resumed) == changes(batch for batch, _ in seen[index + 1 :])
    assert json.loads(stream.position) and stream.next_snapshot_id == 4


def test_a_pyarrow_filter_may_name_the_row_kind(orders):
    wanted = (pc.field("_row_kind") != "+I") & (pc.field("quantity") > 1)
    stream = orders.stream(["id"], wanted, start=2, until="latest")
    assert changes(pa.table(stream).to_batches()) == [(2, "+U"), (3, "-D")]


@pytest.mark.parametrize(
    "arguments", [{"start": "begin"}, {"start": "{"}, {"until": 0}, {"until": "now"}, {"poll_interval": 0}]
)
def test_wrong_arguments(orders, arguments):
    with pytest.raises(cpaimon.Error):
        orders.stream(**arguments)


def test_it_waits_for_a_commit_and_another_thread_can_close_it(growing):
    with cpaimon.open_table(growing.directory).stream(poll_interval=0.01) as stream:
        threading.Timer(0.05, growing.commit).start()
        assert next(stream)["id"].to_pylist() == [1, 4, 6, 7]
        threading.Timer(0.05, stream.close).start()
        assert list(stream) == []


def test_ctrl_c_interrupts_a_wait_and_loses_nothing(growing, request):
    stream = cpaimon.open_table(growing.directory).stream(poll_interval="1h")
    assert stream.schema
    with pytest.raises(KeyboardInterrupt):
        request.getfixturevalue("ctrl_c_soon")
        next(stream)
    growing.commit()
    assert next(stream).num_rows == 4


def test_ctrl_c_reaches_python_through_another_library(growing, request):
    stream = cpaimon.open_table(growing.directory).stream()
    native = cpaimon._native.read_stream(stream._handle, None, cpaimon._native.new_monitor())
    with pytest.raises(KeyboardInterrupt):
        request.getfixturevalue("ctrl_c_soon")
        try:
            pa.RecordBatchReader._import_from_c_capsule(native).read_all()
        finally:
            for _ in range(1000):  # Lets the interpreter run its pending calls.
                pass


def test_a_batch_that_fails_in_python_is_not_passed_over(orders):
    stream = orders.stream(["id"], pc.scalar(1) / (pc.field("id") - 6) < 9, start="earliest", until="latest")
    assert next(stream).num_rows == 5
    position = stream.position
    for _ in range(2):
        with pytest.raises(cpaimon.BadValueError, match="divide by zero"):
            next(stream)
        assert stream.position == position


def test_missed_changes_are_an_error(growing):
    stream = cpaimon.open_table(growing.directory).stream()
    growing.commit()
    growing.commit()
    growing.expire(1)
    growing.expire(2)
    with pytest.raises(cpaimon.ExpiredError):
        next(stream)
