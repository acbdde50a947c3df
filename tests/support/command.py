"""Running the `cpaimon` command, into a pipe or on a terminal."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios

from support.paths import COMMAND, EXAMPLE_WAREHOUSE


def environment(**variables):
    """Without the developer's own settings, and with the example warehouse unless that is set to ""."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CPAIMON_")}
    return inherited | {"CPAIMON_WAREHOUSE": str(EXAMPLE_WAREHOUSE)} | {k: str(v) for k, v in variables.items()}


def run(*words, cwd=None, **variables):
    return subprocess.run(
        [COMMAND, *map(str, words)], capture_output=True, env=environment(**variables), cwd=cwd, timeout=60
    )


def output(*words, **settings):
    done = run(*words, **settings)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def failure(status, *words, **settings):
    done = run(*words, **settings)
    assert done.returncode == status, done.stderr
    assert done.stderr.startswith(b"cpaimon: error: ")
    return done.stderr.decode()


def on_terminal(*words, columns=80):
    """What both streams show on a terminal of that width."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with subprocess.Popen([COMMAND, *map(str, words)], stdout=theirs, stderr=theirs, env=environment()):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while more := os.read(ours, 65536):
                shown += more
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")
