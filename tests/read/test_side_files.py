"""Groups of a data-evolution table whose blobs lie in many files, or under many row groups."""

import resource
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.made_table import File, MadeTable
from support.paimon_files import blob_file
from support.paths import COMMAND


def write_group(warehouse, blobs, rows_per_blob_file, rows_per_part):
    rows = len(blobs)
    options = {"data-evolution.enabled": "true", "row-tracking.enabled": "true"}
    table = MadeTable(warehouse, options, keyed=False)
    table.retype("amount", "BLOB")
    folder = table.root / "day=1/bucket-0"
    folder.mkdir(parents=True)

    def listed(name, first, count, column):
        size = (folder / name).stat().st_size
        return File(name=name, size=size, rows=count, ids=(0, rows), first_row_id=first, columns=(column,))

    pq.write_table(pa.table({"id": range(rows)}), folder / "ids.parquet", row_group_size=rows_per_part)
    files = [listed("ids.parquet", 0, rows, "id")]
    for first in range(0, rows, rows_per_blob_file):
        (folder / f"{first}.blob").write_bytes(blob_file(blobs[first : first + rows_per_blob_file]))
        files.append(listed(f"{first}.blob", first, rows_per_blob_file, "amount"))
    table.commit(files)
    return table.root


def read_blobs(table, *arguments):
    done = subprocess.run(
        [COMMAND, "read", table, "--format", "arrow", "--threads", "4", *arguments],
        capture_output=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )
    assert done.returncode == 0, done.stderr
    return pa.ipc.open_stream(done.stdout).read_all()["amount"].to_pylist()


@pytest.mark.parametrize("step", [1, 2], ids=["every row", "no file's last row"])
def test_a_group_has_more_blob_files_than_the_process_has_descriptors(tmp_path, step):
    blobs = [b"%40000d" % id for id in range(200)]
    table = write_group(tmp_path, blobs, rows_per_blob_file=2, rows_per_part=200)
    chosen = f"id IN ({', '.join(map(str, range(0, 200, step)))})"
    assert read_blobs(table, "--filter", chosen, "--memory-limit", "1MB") == blobs[::step]


def test_later_row_groups_begin_while_their_blob_file_is_being_read(tmp_path):
    blobs = [b"%d" % id for id in range(4000)]
    assert read_blobs(write_group(tmp_path, blobs, rows_per_blob_file=4000, rows_per_part=20)) == blobs
