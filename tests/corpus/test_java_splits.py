"""DataSplits that several Java releases serialized, read against the tables beside them."""

import re
from pathlib import Path

import cpaimon
import pytest
from support.paths import CORPUS

SAMPLES = sorted(CORPUS.glob("warehouse/*.db/*/data?splits/data_split-*"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parents[1].name}/{path.name}")
def test_a_split_names_files_that_the_table_has_had(sample):
    split = cpaimon.Split.from_bytes(sample.read_bytes())
    written = re.findall(rb"(?:data|changelog)-[0-9a-f-]{36}-\d+\.(?:orc|parquet|avro)", sample.read_bytes())
    assert {Path(file.path).name for file in split.files} == {name.decode() for name in written}
    assert all(file.rows > 0 and file.bytes > 0 for file in split.files)
    assert cpaimon.Split.from_bytes(split.to_bytes()).files == split.files


def test_most_splits_can_be_read(tmp_path, monkeypatch):
    """Their paths are relative to the folder in which Java ran."""
    monkeypatch.chdir(tmp_path)
    read = 0
    for sample in SAMPLES:
        table = sample.parents[1]
        split = cpaimon.Split.from_bytes(sample.read_bytes())
        path = Path(split.files[0].path)
        database = next((folder for folder in path.parents if folder.name == table.parent.name), None)
        if database is None or not database.is_relative_to(tmp_path):
            continue
        if not database.exists():
            database.parent.mkdir(parents=True, exist_ok=True)
            database.symlink_to(table.parent)
        if not all(Path(file.path).exists() for file in split.files) or "branch" in table.name:
            continue
        rows = cpaimon.open_table(table).scan().to_arrow([split]).num_rows
        live = sum(file.rows - (file.deleted_rows or 0) for file in split.files)
        is_exact = not split.needs_merge and all(file.deleted_rows is not None for file in split.files)
        assert rows == live if is_exact else 0 < rows <= live, sample
        read += 1
    assert read >= 12
