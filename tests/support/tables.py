"""Reading the suite's tables through the command, and copies of them that a test may change."""

import json
import shutil

from support.command import run
from support.paths import WAREHOUSE


def directory(name):
    database, table = name.split(".", 1)
    return WAREHOUSE / f"{database}.db" / table


def copy(name, folder):
    return shutil.copytree(directory(name), folder / "table")


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def store_options(table, options):
    """Changes the current schema in place."""
    current = max((table / "schema").iterdir(), key=lambda path: int(path.name.removeprefix("schema-")))
    edit_json(current, lambda schema: schema["options"].update(options))


def call(command, table, *words, options=None):
    """`table` is a name in the suite's warehouse, or a path."""
    flags = [word for key, value in (options or {}).items() for word in ("-o", f"{key}={value}")]
    warehouse = "" if str(table).startswith("/") else WAREHOUSE
    return run(command, table, "--format", "jsonl", *flags, *words, CPAIMON_WAREHOUSE=warehouse)


def rows(table, *words, command="read", options=None, warning=None):
    """With `warning`, standard error must hold those words; without, nothing."""
    done = call(command, table, *words, options=options)
    said = done.stderr.decode()
    assert done.returncode == 0, said
    assert warning in said if warning else not said
    return [json.loads(line) for line in done.stdout.splitlines()]


def column(name, table, *words, **settings):
    return sorted(row[name] for row in rows(table, *words, **settings))


def refusal(table, *words, command="read", options=None):
    done = call(command, table, *words, options=options)
    assert done.returncode in (1, 2), done.stdout
    assert b"cpaimon: error: " in done.stderr
    return done.stderr.decode()
