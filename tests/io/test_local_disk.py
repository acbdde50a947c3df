import os
import subprocess

import pytest
from support.paths import COMMAND, EXAMPLE_WAREHOUSE
from support.storage import drive, drive_all, sealed_environment


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a %20").write_bytes(b"0123456789")
    return tmp_path / "a %20"


def test_reads_files_and_ranges(file):
    steps = ["cat", file, "whole", file, "fetch", file, -1, "8+2,0+3,10+0"]
    assert [outcome.data for outcome in drive_all({}, *steps)] == [
        b"0123456789",
        b"0123456789",
        [b"89", b"012", b""],
    ]


def test_lists_in_order_and_passes_over_broken_links(tmp_path, file):
    (tmp_path / "folder").mkdir()
    (tmp_path / "broken").symlink_to("nowhere")
    os.utime(file, ns=(0, 1234_000_000))
    first, second = drive({}, "ls", tmp_path).value
    assert first == {"name": file.name, "is_directory": False, "size": 10, "modified": 1234}
    assert (second["name"], second["is_directory"]) == ("folder", True)
    assert drive({}, "ls", tmp_path / "folder").value == []
    for absent in (tmp_path / "none", file):
        outcome = drive({}, "ls", absent)
        assert (outcome.status, outcome.value) == ("ok", None)


def test_a_missing_file_shows_only_when_it_is_read(tmp_path):
    opened, read = drive_all({}, "abandon", tmp_path / "x", 5, "0+5", "read", tmp_path / "x", 5, "0+5")
    assert (opened.status, opened.requests) == ("ok", 0)
    assert (read.status, read.message) == ("not_found", f"{tmp_path}/x: no such file")


@pytest.mark.parametrize(("size", "ranges"), [(10, "5+6"), (10, "-1+1"), (10, "11+0"), (20, "5+6")])
def test_a_range_past_the_end_is_damage(file, size, ranges):
    outcome = drive({}, "read", file, size, ranges)
    assert outcome.status == "corrupt"
    assert str(file) in outcome.message


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_what_is_no_file_fails_and_does_not_hang(tmp_path, make):
    make(tmp_path / "x")
    for outcome in drive_all({}, "cat", tmp_path / "x", "read", tmp_path / "x", 5, "0+5"):
        assert (outcome.status, outcome.message) == ("io", f"{tmp_path}/x: not a regular file")


def test_a_huge_metadata_file_is_refused(file):
    os.truncate(file, 1 << 30)
    assert drive({}, "cat", file).status == "over_limit"


def test_a_local_read_loads_no_network_library():
    command = [COMMAND, "read", "-w", EXAMPLE_WAREHOUSE, "shop.orders"]
    environment = sealed_environment(LD_DEBUG="files")
    loaded = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr
    assert "libzstd" in loaded
    assert not any(name in loaded for name in ("libcurl", "libcrypto", "libexpat"))
