"""A child process that answers JSON requests, one a line. A crash or a hang costs only the request at hand."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from typing import Any


class Refused(Exception):
    """The request failed with an ordinary error."""


class Crashed(Exception):
    """The process died or ran out of time."""


class Worker:
    def __init__(self, command: Sequence[str], timeout: float, env: Mapping[str, str] | None = None) -> None:
        self._command = command
        self._timeout = timeout
        self._env = {**os.environ, **(env or {})}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the worker)
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """The array lines of the reply, and the object that closes it."""
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=self._log, env=self._env)
        process = self._process
        assert process.stdin and process.stdout
        watchdog = threading.Timer(self._timeout, process.kill)
        watchdog.start()
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            rows = []
            for line in process.stdout:
                if line.startswith(b"["):
                    rows.append(line)
                elif line.startswith(b"{"):
                    reply = json.loads(line)
                    if "error" in reply:
                        raise Refused(reply["error"])
                    return json.loads(b"[" + b",".join(rows) + b"]"), reply
        except BrokenPipeError:
            pass
        finally:
            watchdog.cancel()
        status = process.wait()
        self._process = None
        if status == -9:
            raise Crashed(f"killed, or no reply in {self._timeout:g} s")
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 400))
        raise Crashed(f"exit status {status}: {self._log.read().decode(errors='replace').strip()}")

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None
