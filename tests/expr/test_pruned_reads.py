"""For random filters over every table of the suite, the pruned read equals the filtered full read.

For a longer run, set CPAIMON_FILTER_SEED, CPAIMON_FILTERS_PER_TABLE or CPAIMON_FILTER_SUITE.
"""

import json
import os
import subprocess
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
from conformance.lib.harness import sql
from conformance.lib.harness.answers import load_answers
from conformance.lib.harness.arrow import to_rows, type_problem
from conformance.lib.harness.cases import list_areas, load_cases
from conformance.lib.harness.datatypes import parse_fields
from conformance.lib.harness.evaluator import compile_filter
from conformance.lib.harness.generate.design import Column
from conformance.lib.harness.generate.filters import draw_filter
from conformance.lib.harness.values import to_text
from support import paths

SUITE = Path(os.environ.get("CPAIMON_FILTER_SUITE", paths.SUITE))
SEED = os.environ.get("CPAIMON_FILTER_SEED", "1")
FILTERS_PER_TABLE = int(os.environ.get("CPAIMON_FILTERS_PER_TABLE", "2"))
LEFT_OUT = ("streaming", "corpus") if SUITE == paths.SUITE else ("streaming",)
AREAS = [area for area in list_areas(SUITE) if not area.startswith(LEFT_OUT)]


def run(command, case, *flags):
    options = [f"--option={key}={value}" for key, value in case.options.items()]
    call = [paths.COMMAND, command, case.table, "-w", case.warehouse_path, *options, *flags]
    return subprocess.run(call, capture_output=True, check=False)


def read(case, fields, *flags):
    """The rows, and how many files they took."""
    result = run("read", case, "--format=arrow", "--stats", *flags)
    assert result.returncode == 0, f"{result.args}: {result.stderr}"
    table = pa.ipc.open_stream(result.stdout).read_all()
    return to_rows(table.columns, fields), json.loads(result.stderr.splitlines()[-1])["files_read"]


def full_reads(area):
    """A case for each table, or view of one, that the area reads whole."""
    answers = load_answers(SUITE, area)
    seen = set()
    for case in load_cases(SUITE, area):
        is_whole = case.command == "read" and (case.columns, case.filter, case.limit, case.error) == (None,) * 4
        key = (case.warehouse, case.table, tuple(case.options))
        if is_whole and not case.reads_metadata and key not in seen and case.id in answers:
            seen.add(key)
            yield case, answers[case.id].columns


def first_rows(case, fields):
    """Those of snapshot 1, which a filter must not bring back; none if it is gone or has other columns."""
    result = run("read", case, "--format=arrow", "--snapshot=1")
    if result.returncode != 0:
        return []
    table = pa.ipc.open_stream(result.stdout).read_all()
    is_alike = table.column_names == [field.name for field in fields] and not any(
        type_problem(actual, field.type, field.name) for actual, field in zip(table.schema, fields)
    )
    return to_rows(table.columns, fields) if is_alike else []


def filters(rng, specs, rows):
    fields = parse_fields(specs)
    columns = [
        Column('"' + spec["name"].replace('"', '""') + '"', spec["type"], lambda _: None, [row[i] for row in rows])
        for i, spec in enumerate(specs)
        if fields[i].type.kind not in ("BLOB", "GEOMETRY", "GEOGRAPHY")
    ]
    for _ in range(FILTERS_PER_TABLE):
        text = draw_filter(rng, columns)
        try:
            yield text, compile_filter(sql.parse(text), fields)
        except sql.FilterError:  # The harness cannot spell every date or name.
            continue


@pytest.mark.parametrize("area", AREAS)
def test_pruned_reads_equal_filtered_full_reads(area):
    wrong = []
    checked = pruned = 0
    for case, specs in full_reads(area):
        rng = Random(f"{SEED} {case.id}")
        fields = parse_fields(specs)
        rows, all_files = read(case, fields)
        for text, matches in filters(rng, specs, rows + first_rows(case, fields)):
            if "\0" in text:  # No argument can hold it.
                continue
            kept = rng.sample(range(len(fields)), rng.randint(1, len(fields)))
            projection = ",".join(fields[i].name for i in kept)
            if projection.count(",") >= len(kept):
                kept, projection = range(len(fields)), None
            flags = [f"--filter={text}"] + [f"--columns={projection}"] * (projection is not None)
            actual, files = read(case, [fields[i] for i in kept], *flags)
            expected = [[row[i] for i in kept] for row in rows if matches(row)]
            if sorted(map(to_text, actual)) != sorted(map(to_text, expected)):
                wrong.append(f"{case.id} {flags}: {len(actual)} rows, not the {len(expected)} expected")
            if rng.random() < 0.3 and (count := run("count", case, flags[0]).stdout) != b"%d\n" % len(expected):
                wrong.append(f"{case.id} {flags[0]}: counted {count}, not {len(expected)}")
            checked += 1
            pruned += files < all_files
    assert not wrong, "\n".join(wrong)
    assert checked > 0
    # Only a key filter can prune an aggregating table, and another suite may have more such areas.
    if SUITE == paths.SUITE and area != "aggregates":
        assert checked > pruned > 0


@pytest.mark.parametrize(
    ("table", "text", "count"),
    [
        ("versions.v0_4_append", "ns = '2024-02-29 12:34:56.123456789'", 2),  # Bounds cut to milliseconds.
        ("orc.no_row_index", "id = 14", 1),  # Every value counted as null.
    ],
)
def test_wrong_statistics_lose_no_rows(table, text, count):
    call = [paths.COMMAND, "count", table, "-w", paths.WAREHOUSE, "--filter", text]
    assert int(subprocess.check_output(call)) == count
