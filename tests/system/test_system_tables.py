"""What Java's answers do not cover: the JSON form of $files, the tables of sys, and secrets."""

import json
import os
import shutil
from pathlib import Path

import cpaimon
import pytest
from support.made_table import File, MadeTable
from support.paths import WAREHOUSE
from support.tables import column, copy, directory, edit_json, refusal, rows, store_options

STATISTICS = ("null_value_counts", "min_value_stats", "max_value_stats")


def test_files_gives_bounds_of_every_type_as_json():
    (file,) = rows("system.statistics_text$files")
    assert file["min_value_stats"] == (
        '{"b":false,"i8":-1,"f":0.1,"d":1.0E-4,"dec":"-2.000","c":"abc","day":"1969-12-31","t":"00:00:00",'
        '"ts":"2024-01-02T03:04:00","ltz":"2024-01-02T03:04:05.120000","a":null,"uncounted":null}'
    )
    largest = json.loads(file["max_value_stats"])
    assert (largest["d"], largest["t"], largest["ts"]) == (1e10, "03:04:05.600000", "2024-01-02T03:04:05.000006")
    counts = json.loads(file["null_value_counts"])
    assert (counts["b"], counts["i8"], counts["uncounted"]) == (0, 1, None)
    assert (file["partition"], file["min_key"], file["max_key"]) == (None, None, None)


def test_files_gives_keys_as_json_lists():
    files = rows("system.keyed$files", "--filter", "level = 0 AND partition = 'p=0'")
    assert [(file["min_key"], file["max_key"]) for file in files] == [('[2,"n2"]', '[2,"n2"]')]


@pytest.mark.parametrize("table", ["system.partitioned", "combinations.odd_partitions"])
def test_files_spells_partitions_as_partitions_does(table):
    assert set(column("partition", f"{table}$files")) == set(column("partition", f"{table}$partitions"))


@pytest.mark.parametrize(
    ("table", "owners"),
    [
        ("history.fallback_branch", {"p=a": "main", "p=b": "other", "p=both": "main"}),
        ("history.primary_branch", {"p=a": "main", "p=b": "other", "p=both": "other"}),
        ("modern.chain", {"day=20240101": "snapshot", "day=20240102": "delta"}),
    ],
)
def test_partitions_has_each_partition_of_the_branch_that_it_is_read_from(table, owners):
    listed = rows(f"{table}$partitions")
    assert [row["partition"] for row in listed] == list(owners)
    for row in listed:
        name = row["partition"]
        (file,) = rows(f"{table}$files", "--branch", owners[name], "--filter", f"partition = '{name}'")
        assert (row["file_size_in_bytes"], row["last_update_time"]) == (
            file["file_size_in_bytes"],
            file["creation_time"],
        )


def test_files_gives_its_first_rows_before_it_reads_its_last_manifests(tmp_path):
    table = MadeTable(tmp_path, keyed=False)
    table.commit([File() for _ in range(4200)])
    table.commit([File()])
    table.path(table.latest.manifests[-1]).write_bytes(b"")
    assert len(rows(f"{table.root}$files", "--limit", 1)) == 1
    assert table.latest.manifests[-1]["_FILE_NAME"] in refusal(f"{table.root}$files")


@pytest.mark.parametrize(
    ("name", "keys"),
    [("snapshots", ["snapshot_id"]), ("buckets", ["partition", "bucket"]), ("files", ["file_path"]), ("audit_log", [])],
)
def test_a_system_table_declares_java_s_primary_key(name, keys):
    assert list(cpaimon.connect(WAREHOUSE).table(f"system.keyed${name}").primary_keys) == keys


def test_files_gives_paths_that_exist():
    paths = column("file_path", "system.partitioned$files")
    assert paths
    assert all(Path(path).is_file() for path in paths)


def test_statistics_follow_the_current_columns():
    old = rows("combinations.retyped$files", "--filter", "schema_id = 0")[0]
    assert json.loads(old["min_value_stats"]) == {"a": "1", "c": 0.10000000149011612, "d": None, "e": None}
    assert json.loads(old["null_value_counts"]) == {"a": 0, "c": 0, "d": None, "e": 2}


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.mark.parametrize("database", ["append", "filters", "evolution", "modern"])
def test_every_table_s_files_are_strict_json(database):
    for table in sorted(directory(f"{database}.x").parent.iterdir()):
        names = [field["name"] for field in json.loads(rows(f"{table}$schemas")[-1]["fields"])]
        for file in rows(f"{table}$files"):
            assert all(list(strict(file[name])) == names for name in STATISTICS)
            assert file["min_key"] is None or isinstance(strict(file["min_key"]), list)


def test_a_spelling_is_checked():
    assert "json, java" in refusal("system.append$files", options={"system-table.spelling": "python"})


def test_a_branch_has_its_folder_s_time(tmp_path):
    table = copy("system.append", tmp_path)
    os.utime(table / "branch/branch-dev", (0, 86400.5))
    assert column("create_time", f"{table}$branches")[0].replace("T", " ") == "1970-01-02 00:00:00.500"


def test_a_tag_s_time_may_leave_out_its_zeros(tmp_path):
    table = copy("system.append", tmp_path)
    edit_json(table / "tag/tag-kept", lambda tag: tag.update(tagCreateTime=[2024, 2, 29, 13, 5], tagTimeRetained=0.0))
    (tag,) = rows(f"{table}$tags", "--filter", "create_time = '2024-02-29 13:05'")
    assert (tag["tag_name"], tag["time_retained"]) == ("kept", "PT0S")


def test_binlog_pairs_an_update_under_its_first_sequence_number():
    log = rows("combinations.logged$audit_log", options={"incremental-between": "2,3"})
    (update,) = rows("combinations.logged$binlog", options={"incremental-between": "2,3"})
    assert update == {"rowkind": "+U", "_SEQUENCE_NUMBER": log[0]["_SEQUENCE_NUMBER"], "id": [3, 3], "v": ["a", "c"]}


@pytest.fixture
def warehouse(tmp_path):
    for name in ("partitioned", "keyed"):
        shutil.copytree(directory(f"system.{name}"), tmp_path / "shop.db" / name)
    (tmp_path / "shop.db/not_a_table").mkdir()
    store_options(tmp_path / "shop.db/keyed", {"s3.secret-key": "hush"})
    return tmp_path


def test_sys_describes_the_whole_catalog(warehouse):
    tables = rows("sys.tables", "-w", warehouse, "--columns", "table_name,table_type,partitioned,primary_key")
    assert [tuple(row.values()) for row in tables] == [
        ("keyed", "table", True, True),
        ("partitioned", "table", True, False),
    ]
    listed = rows("sys.partitions", "-w", warehouse, "--filter", "table_name = 'partitioned'")
    own = rows("system.partitioned$partitions")
    assert [(row["partition_name"], row["record_count"]) for row in listed] == [
        (row["partition"], row["record_count"]) for row in own
    ]
    assert column("value", "sys.all_table_options", "-w", warehouse, "--filter", "key = 'bucket'") == ["2"]


def test_no_system_table_shows_a_secret(warehouse):
    flags = ["-w", warehouse, "-c", "catalog-options-table.enabled=true", "-c", "s3.secret-key=hush"]
    for table in ("shop.keyed$options", "shop.keyed$schemas", "sys.all_table_options", "sys.catalog_options"):
        shown = json.dumps(rows(table, *flags))
        assert "s3.secret-key" in shown
        assert "hush" not in shown
