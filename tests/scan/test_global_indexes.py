"""BTree and bitmap global indexes, in the tables of the suite's area `global-indexes`."""

import os
import random
import shutil
import warnings

import cpaimon
import fastavro
import pytest
from cpaimon import Split
from support.index_filters import WITHOUT_INDEXES, compare, literals, random_filters, rows_of, step_of
from support.paths import WAREHOUSE
from support.storage import s3_options, serve  # noqa: F401
from support.stores import S3, objects_in
from support.tables import call, copy, directory, edit_json, store_options

pytestmark = pytest.mark.filterwarnings("error::cpaimon.ReadWarning")

NAMES = sorted(path.name for path in (WAREHOUSE / "global_indexes.db").iterdir())
SEED = int(os.environ.get("CPAIMON_TEST_SEED", "1"))
EFFORT = int(os.environ.get("CPAIMON_TEST_EFFORT", "1"))


def table_of(name):
    return cpaimon.open_table(directory(f"global_indexes.{name}"))


def rows_left(scan):
    step = step_of(scan)
    return step.examined - step.pruned


@pytest.mark.parametrize("name", [name for name in NAMES if name != "large"])
def test_indexes_change_no_result(name):
    table = table_of(name)
    count = EFFORT * (8 if name == "key_many_files" else 50)
    for filter in random_filters(table, random.Random(f"{SEED} {name}"), count):
        compare(table, filter)


@pytest.mark.parametrize("writer", ["parquet", "python", "rust", "key"])
@pytest.mark.parametrize("kind", ["btree", "bitmap"])
def test_every_type_has_exact_hits(writer, kind):
    """The rows that are left are those that match, so the index was used and its keys were understood."""
    table = table_of(f"{kind}_parquet" if writer == "parquet" else f"{writer}_{kind}")
    stored_rows = {"scan.tag-name": "indexed"} if writer == "key" else {}
    for column, values in literals(table).items():
        if column == "id":
            continue
        for test in [f"= {value}" for value in values[::5]] + [f">= {values[0]}", f"< {values[-1]}", "IS NULL"]:
            scan = table.scan(filter=f"`{column}` {test}", options=stored_rows)
            matches = table.scan(filter=f"`{column}` {test}", options=stored_rows | WITHOUT_INDEXES).count()
            assert scan.count() == matches, (column, test)
            if column == "ns":  # Its keys stand for whole microseconds.
                assert test[0] != "=" or matches == 0 or rows_left(scan) < matches + 20
            elif matches > 0:
                assert rows_left(scan) == matches, (column, test)


@pytest.mark.parametrize(
    "name, filter",
    [
        *((f"{codec}_blocks", "n = 14 OR s = 'k3'") for codec in ("zstd", "lz4", "lzo")),
        ("version_2", "n = 14"),
        ("version_2", "n > 100 AND s LIKE 'k1%'"),
        ("many_index_files", "n IS NULL OR n BETWEEN 20 AND 90 OR s = 'k3'"),
        ("composite", "s IN ('k3', 'k4') AND n > 90"),
        ("composite", "s < 'k2' AND (n IS NULL OR n = 14)"),
        ("partitioned", "(n < 50 OR s = 'k3') AND (n > 30 OR s = 'k4')"),
        ("two_builds", "n < 20"),
        ("renamed", "x = 14 OR n = 15"),
        ("btree_orc", "s = 'k1' OR ms = '1970-01-01 00:00:08'"),
        ("large", "n IN (15838, 15839, 100, 102, 104)"),
    ],
)
def test_the_rows_that_are_left_are_those_that_match(name, filter):
    scan = table_of(name).scan(filter=filter)
    assert 0 < rows_left(scan) == table_of(name).scan(filter=filter, options=WITHOUT_INDEXES).count() == scan.count()


@pytest.mark.parametrize(
    "name, scanned",
    [
        ("appended", 60),
        ("appended_by_2_0", 60),
        ("updated", 60),
        ("updated_by_2_0", 60),
        ("python_updated", 60),
        ("updated_first", 0),
        ("updated_first_by_2_0", 60),  # Such an index does not say that it was built after the update.
        ("compacted", 0),
        ("compacted_by_2_0", 0),
        ("updated_and_compacted", 180),
        ("updated_and_compacted_by_2_0", 180),
        ("deleted", 0),
        ("retyped", 120),
        ("retyped_and_compacted", 120),
    ],
)
def test_rows_that_an_index_may_not_know_are_scanned(name, scanned):
    scan = table_of(name).scan(filter="n = 51")
    known_matches = name == "updated_first"
    assert rows_left(scan) == scanned + known_matches
    compare(table_of(name), "n = 51")


def test_a_compacted_file_keeps_the_indexes_of_columns_that_were_not_updated():
    scan = table_of("updated_and_compacted").scan(filter="s = 'k3'")
    assert rows_left(scan) == scan.count()


def test_an_old_index_is_not_dated_by_snapshots_that_are_gone(tmp_path):
    location = copy("global_indexes.compacted_by_2_0", tmp_path)
    for id in (1, 2):
        (location / f"snapshot/snapshot-{id}").unlink()
    assert compare(cpaimon.open_table(location), "n = 51") == 0


def test_a_key_table_is_indexed_by_file_and_position():
    table = table_of("key_many_files")
    assert len({file.path for split in table.scan().plan() for file in split.files}) > 8
    for filter in ("n = 4002", "n = 15", "n IN (4000, 9000)"):
        scan = table.scan(filter=filter)
        assert sum(len(split.files) for split in scan.plan()) == rows_left(scan) == scan.count() > 0
    assert compare(table, "n = 9001") > 8000


@pytest.mark.parametrize("options", [{"deletion-vectors.merge-on-read": "true"}, {"batch-scan-mode": "compact"}])
def test_files_without_hits_stay_in_a_merge(options):
    table = table_of("key_level_0")
    assert all(split.needs_merge for split in table.scan(options=options).plan())
    for filter in ["n = 15", "n = 14", *random_filters(table, random.Random(SEED), 30)]:
        compare(table, filter, options)


@pytest.mark.parametrize("suffix", ["$row_tracking", "$audit_log", "$ro"])
def test_views_use_indexes(suffix):
    name = "key_level_0" if suffix == "$ro" else "updated"
    table = cpaimon.connect(WAREHOUSE).table(f"global_indexes.{name}{suffix}")
    assert compare(table, "n = 14") > 0


def test_a_plan_shows_files_and_rows():
    scan = table_of("two_builds").scan(filter="n = 51")
    assert [(step.name, step.unit, step.examined, step.pruned) for step in scan.plan().steps[-3:]] == [
        ("global index", "files", 4, 4),
        ("global index rows", "rows", 240, 240),
        ("limit", "files", 0, 0),
    ]
    assert scan.count() == scan.stats["files_read"] == 0
    printed = call("plan", "global_indexes.two_builds", "--filter", "n = 51", "--format", "table").stdout
    assert b"global index rows" in printed


def test_a_plan_without_indexes_has_no_such_steps(tmp_path):
    location = copy("global_indexes.two_builds", tmp_path)
    assert step_of(cpaimon.open_table(location).scan(filter="id = 51")) is None
    assert step_of(cpaimon.open_table(location).scan(filter="n = 51 OR id = 51")) is None
    shutil.rmtree(location / "index")
    assert step_of(cpaimon.open_table(location).scan(filter="n = 51", options=WITHOUT_INDEXES)) is None
    store_options(location, WITHOUT_INDEXES)
    assert step_of(cpaimon.open_table(location).scan(filter="n = 51")) is None


def test_a_range_of_most_keys_is_left_to_the_scan():
    assert compare(table_of("large"), "n > 100") == 0
    assert compare(table_of("large"), "n > 79000") > 39000


def test_a_split_keeps_its_candidates_for_its_own_filter_alone():
    table = table_of("large")
    planned = table.scan(filter="n = 15838")
    splits = [Split.from_bytes(split.to_bytes()) for split in planned.plan()]
    assert [split.to_bytes() for split in splits] == [split.to_bytes() for split in planned.plan()]
    assert all(split.to_bytes().startswith(b"CPSP\x02") for split in splits), "still version 1"

    def read(filter, options=None):
        scan = table_of("large").scan(filter=filter, options=options)
        return scan.to_arrow(splits).num_rows, scan.stats["bytes_read"]

    (rows, size), (unindexed_rows, unindexed_size) = read("n = 15838"), read("n = 15838", WITHOUT_INDEXES)
    assert rows == unindexed_rows == 1
    assert size < unindexed_size / 2
    assert read(None)[0] == read("n >= 0")[0] == 20000
    assert read("n = 31676")[0] == 1


@pytest.mark.parametrize("name", ["version_2", "zstd_blocks", "many_index_files", "bitmap_parquet", "key_level_0"])
def test_a_damaged_index_changes_no_result(name, tmp_path):
    location = copy(f"global_indexes.{name}", tmp_path)
    chance = random.Random(f"{SEED} {name}")
    filters = ["n IS NULL", "n < 150", "s < 'k3'"] if "parquet" not in name else ["i8 IS NULL", "i8 > 0", "b"]
    expected = {filter: rows_of(table_of(name).scan(filter=filter)) for filter in filters}
    files = {path: path.read_bytes() for path in sorted((location / "index").iterdir())}
    warned = 0
    for _ in range(40 * EFFORT):
        for path, whole in files.items():
            damaged = bytearray(whole)
            at = chance.choice([chance.randrange(len(whole)), -chance.randint(1, 52)])
            damaged[at] = chance.choice([0, damaged[at] ^ 1 << chance.randrange(8)])
            path.write_bytes(damaged)
        table = cpaimon.open_table(location)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for filter in filters:
                assert rows_of(table.scan(filter=filter)) == expected[filter], filter
        warned += bool(caught)
    assert warned > 10


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda path: path.unlink(), "btree-global-index"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "btree-global-index"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8] + b"\x09\0\0\0ITBP"), "unknown version 9"),
    ],
)
def test_a_lost_or_unknown_index_draws_one_warning(spoil, message, tmp_path):
    location = copy("global_indexes.two_builds", tmp_path)
    for path in (location / "index").iterdir():
        spoil(path)
    with pytest.warns(cpaimon.ReadWarning, match=f"scanning instead.*{message}") as caught:
        found = rows_of(cpaimon.open_table(location).scan(filter="n = 14"))
    assert len(caught) == 1
    assert found == rows_of(table_of("two_builds").scan(filter="n = 14")) != []


def edit_avro(path, change):
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        schema, records = reader.writer_schema, list(reader)
    change(records)
    with path.open("wb") as file:
        fastavro.writer(file, schema, records)


def with_entries(name, folder, change, manifests="index-manifest-*"):
    """A copy of the table, in whose manifests `change` has edited the list of entries."""
    location = copy(f"global_indexes.{name}", folder)
    for path in location.glob(f"manifest/{manifests}"):
        edit_avro(path, change)
    sizes = {path.name: path.stat().st_size for path in location.glob("manifest/*")}
    for path in location.glob("manifest/manifest-list-*"):
        edit_avro(path, lambda listed: [each.update(_FILE_SIZE=sizes[each["_FILE_NAME"]]) for each in listed])
    for path in location.glob("snapshot/snapshot-*"):
        edit_json(path, lambda snapshot: snapshot.update(baseManifestListSize=None, deltaManifestListSize=None))
    return cpaimon.open_table(location)


def set_in_all(field, value):
    def change(entries):
        for entry in entries:
            if entry["_GLOBAL_INDEX"]:
                entry["_GLOBAL_INDEX"][field] = value(entry["_GLOBAL_INDEX"][field])

    return change


@pytest.mark.parametrize(
    "name, change, message",
    [
        (
            "many_index_files",
            lambda entries: entries.remove(min(entries, key=lambda e: e["_INDEX_TYPE"] != "btree")),
            "fewer rows",
        ),
        ("two_builds", set_in_all("_SOURCE_META", lambda meta: meta[:7] + b"\2" + meta[8:]), "unknown way"),
        ("key_level_0", set_in_all("_SOURCE_META", lambda meta: meta[:-1] + b"\0"), "unknown way"),
        ("two_builds", set_in_all("_INDEX_META", lambda meta: meta[:9]), "first and last key"),
    ],
)
def test_an_index_that_its_manifest_misdescribes_is_not_used(name, change, message, tmp_path):
    with pytest.warns(cpaimon.ReadWarning, match=message):
        assert compare(with_entries(name, tmp_path, change), "n = 51") == 0


def test_a_compaction_that_passes_for_an_append_does_not_hide_a_new_type(tmp_path):
    """Paimon 1.4 and 2.0 give their compacted files that source."""

    def as_appended(entries):
        for entry in entries:
            entry["_FILE"]["_FILE_SOURCE"] = 0

    table = with_entries("retyped_and_compacted", tmp_path, as_appended, "manifest-[0-9a-f]*")
    assert compare(table, "n = 14") == 0 < table.scan(filter="n = 14").count()


def test_the_bounds_that_paimon_1_4_wrote_are_understood(tmp_path):
    table = with_entries("btree_parquet", tmp_path, set_in_all("_INDEX_META", lambda meta: meta[:-2]))
    for filter in ("s = ''", "d = 0", "f > 5", "i8 IS NULL", "large < -1"):
        assert compare(table, filter) > 0
        assert rows_left(table.scan(filter=filter)) == table.scan(filter=filter).count()


def test_an_external_index_is_read_unless_that_is_forbidden(tmp_path):
    def move_out(entries):
        for entry in entries:
            entry["_EXTERNAL_PATH"] = f"file:{tmp_path}/outside/{entry['_FILE_NAME']}"

    table = with_entries("two_builds", tmp_path, move_out)
    (tmp_path / "table/index").rename(tmp_path / "outside")
    assert compare(table, "n = 51") == 240
    with pytest.warns(cpaimon.ReadWarning, match="scan.external-paths.enabled"):
        assert compare(table, "n = 51", {"scan.external-paths.enabled": "false"}) == 0


def test_a_long_or_over_several_indexes_asks_each_once():
    table = table_of("many_index_files")
    assert compare(table, " OR ".join(f"(n = {n} AND s = 'k{n % 7}')" for n in range(200))) > 120
    assert compare(table, "(n, s) IN (" + ", ".join(f"({n}, 'k{n % 7}')" for n in range(200)) + ")") > 120


def test_a_lost_index_manifest_draws_a_warning(tmp_path):
    location = copy("global_indexes.two_builds", tmp_path)
    for path in location.glob("manifest/index-manifest-*"):
        path.unlink()
    with pytest.warns(cpaimon.ReadWarning, match="scanning instead.*index-manifest"):
        assert cpaimon.open_table(location).scan(filter="n = 14").count() > 0


def test_a_bitmap_that_changes_after_it_was_checked_is_noticed(tmp_path):
    location = copy("global_indexes.zstd_blocks", tmp_path)
    table = cpaimon.open_table(location)
    assert compare(table, "s = 'k0'") > 0
    (path,) = location.glob("index/bitmap-*")
    damaged = bytearray(path.read_bytes())
    damaged[28] ^= 1  # The first row of the first key.
    path.write_bytes(damaged)
    with pytest.warns(cpaimon.ReadWarning, match="has changed"):
        assert compare(table, "s = 'k0'") == 0


@pytest.mark.parametrize("name", ["large", "partitioned", "key_many_files", "many_index_files"])
def test_an_object_store_gives_the_same_plan(name, serve):  # noqa: F811
    server = serve(S3(objects_in(directory(f"global_indexes.{name}"), "t")))
    remote = cpaimon.open_table("s3://lake/t", s3_options(server))
    for filter in ["n = 14", "n IN (100, 102, 15838)", *([] if name == "large" else ["s = 'k3' OR n IS NULL"])]:
        local = table_of(name).scan(filter=filter)
        assert remote.scan(filter=filter).plan().steps == local.plan().steps
        assert rows_of(remote.scan(filter=filter)) == rows_of(local)


def test_only_the_tail_and_one_block_are_fetched(serve):  # noqa: F811
    server = serve(S3(objects_in(directory("global_indexes.large"), "t")))
    remote = cpaimon.open_table("s3://lake/t", s3_options(server))

    def fetched(filter):
        server.requests.clear()
        remote.scan(filter=filter).plan()
        ranges = [request.headers.get("range") for request in server.requests if "index" in request.path]
        bounds = [[int(end) for end in text.removeprefix("bytes=").split("-")] for text in ranges if text]
        return [last - first + 1 for first, last in bounds]

    assert (
        sum(fetched("n = 15838")) < 75_000 < next(directory("global_indexes.large").glob("index/*")).stat().st_size / 4
    )
    (block,) = fetched("n = 100")
    assert block < 5000
    assert fetched("n = 90000") == []


@pytest.mark.parametrize("name", ["partitioned", "key_many_files"])
def test_upkeep_finds_the_indexes_of_a_table_that_keeps_others_with_its_data(name, tmp_path):
    table = cpaimon.open_table(copy(f"global_indexes.{name}", tmp_path))
    assert table.check().ok
    table.expire_snapshots(keep=1)
    table.remove_orphan_files(older_than="0s")
    assert compare(table, "n = 4002 OR n = 14") > 0
