"""Runs tests/format/file_driver.c, which reads one data file of any format."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from support.paths import DRIVERS


class ReadError(Exception):
    """The reader's status and message, as `status: message`."""


@dataclass
class FileRead:
    table: pa.Table
    kept: list  # The row ranges that pruning left, each [first, end].
    bytes_read: int
    requests: int
    unforeseen_requests: int  # On an object store, these block a thread.

    @property
    def kept_rows(self):
        return sum(end - first for first, end in self.kept)


def row_type(**fields):
    """A ROW type in Paimon's JSON."""
    listed = [{"id": i, "name": name, "type": kind} for i, (name, kind) in enumerate(fields.items())]
    return {"type": "ROW", "fields": listed}


def read_file(path, *, as_type=None, rows=None, simd=None, options=None, **arguments):
    """`rows` has a truth value for each row. The driver lists the other arguments."""
    arguments.update(options or {})
    if as_type is not None:
        arguments["type"] = json.dumps(as_type)
    environment = dict(os.environ, **({"CPAIMON_SIMD": simd} if simd else {}))
    with tempfile.TemporaryDirectory() as folder:
        if rows is not None:
            arguments["rows"] = Path(folder, "rows")
            arguments["rows"].write_bytes(bytes(map(bool, rows)))
        command = [DRIVERS / "format_file_driver", path, *(f"{k}={v}" for k, v in arguments.items())]
        done = subprocess.run(command, capture_output=True, env=environment, timeout=120)
    message = done.stderr.decode(errors="replace").strip()
    if done.returncode == 1 and "Sanitizer" not in message and "runtime error" not in message:
        raise ReadError(message)
    assert done.returncode == 0, message
    table = pa.ipc.open_stream(done.stdout).read_all()
    report = json.loads(message)
    return FileRead(table, report["kept"], report["bytes_read"], report["requests"], report["unforeseen_requests"])


def _comparable(value):
    """NaN equals itself, and -0.0 differs from 0.0."""
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, dict):
        return {key: _comparable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_comparable(each) for each in value]
    return value


def assert_same_rows(actual, expected):
    """`expected` is first cast to the Arrow types that Paimon's have."""
    actual.validate(full=True)
    assert actual.column_names == expected.column_names
    assert len(actual) == len(expected)
    for name, ours, theirs in zip(actual.column_names, actual.columns, expected.columns, strict=True):
        theirs = theirs.cast(ours.type)
        if not ours.equals(theirs):
            assert _comparable(ours.to_pylist()) == _comparable(theirs.to_pylist()), name
