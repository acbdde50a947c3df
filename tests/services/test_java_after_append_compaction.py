"""Java reads an append table that we compacted or sorted, and goes on writing and compacting it."""

import cpaimon
import pytest
from support.append_tables import files_of, ids_of
from support.java_catalog import java_catalog

BUCKETED = {"bucket": 1, "bucket-key": "id"}
VECTORS = {"deletion-vectors.enabled": "true"}
CASES = {
    "unaware": ({}, {"full": True}),
    "bucketed": (BUCKETED, {"full": True}),
    "vectors": (VECTORS, {"full": True}),
    "bucketed_vectors": (BUCKETED | VECTORS, {"full": True}),
    "tracked": ({"row-tracking.enabled": "true"}, {"sort_by": "id"}),
    "indexed": ({"file-index.bitmap.columns": "id"}, {"sort_by": ["id", "note"], "zorder": True}),
    "levels": ({"clustering.columns": "id", "clustering.incremental": "true"}, {"full": True}),
}


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="module")
def java(warehouse):
    with java_catalog({"warehouse": warehouse}) as java:
        yield java


@pytest.mark.parametrize("case", CASES)
def test_java_reads_and_goes_on(java, warehouse, case):
    options, how = CASES[case]
    name = f"db.{case}"
    table = cpaimon.connect(warehouse).create_table(name, "id INT, note STRING", options=options)
    written = []

    def write(*ids):
        rows = [[str(id), f"note {id}"] for id in ids]
        java("commit", name, {"user": f"user {ids[0]}", "identifier": 1, "rows": rows, "options": {}})
        written.extend(ids)

    def check():
        ours = ids_of(table)
        assert sorted(ours) == sorted(written)
        assert sorted(java("read", name)) == sorted([str(id), f"note {id}"] for id in written)
        if case in ("bucketed", "bucketed_vectors"):
            assert ours == written

    write(9, 8, 7)
    write(3, 4)
    table.delete("id = 8")
    written.remove(8)
    assert table.compact(**how).added_files == 1
    assert table.compact(manifests=True).manifests_after == 1
    check()
    for id in range(20, 14, -1):  # Enough for Java's writers to compact a bucket.
        write(id)
    check()
    table.compact(**how)
    check()
    assert len(files_of(table)) == 1
