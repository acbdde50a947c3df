import java.util.*;
import java.util.function.IntFunction;
import org.apache.paimon.append.dataevolution.*;
import org.apache.paimon.data.*;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.globalindex.*;
import org.apache.paimon.globalindex.sorted.*;
import org.apache.paimon.index.*;
import org.apache.paimon.io.*;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.*;
import org.apache.paimon.table.sink.*;
import org.apache.paimon.table.source.*;
import org.apache.paimon.types.*;
import org.apache.paimon.utils.*;

/** BTree and bitmap global indexes. old/python_indexes.py writes the tables of pypaimon and paimon-rust. */
class GlobalIndexesArea extends Area {
    /** Java's default search mode leaves out the rows that no index covers. IGNORE lets indexed columns be updated. */
    static final String[] EVOLUTION = {"row-tracking.enabled=true", "data-evolution.enabled=true", "scalar-index.search-mode=full",
        "global-index.column-update-action=IGNORE"};

    static final String[] SMALL_BLOCKS = {"btree-index.block-size=128b", "bitmap-index.dictionary-block-size=64b"};
    static final String VECTORS = "deletion-vectors.enabled=true";
    static final String TYPES = "id INT, b BOOLEAN, i8 TINYINT, i16 SMALLINT, i32 INT, i64 BIGINT, f FLOAT, d DOUBLE, small DECIMAL(9,2),"
            + " large DECIMAL(30,4), s STRING, c CHAR(4), day DATE, t TIME(3), s0 TIMESTAMP(0), ms TIMESTAMP(3), us TIMESTAMP(6), ns TIMESTAMP(9), z LTZ(6)";
    static final String[] INDEXED = "b i8 i16 i32 i64 f d small large s c day t s0 ms us ns z".split(" ");
    static final String[] TYPE_FILTERS = {"b IS NULL", "i8 = -7", "i64 BETWEEN -9000000000 AND 0", "d = 0", "f > 5", "large < -1", "s LIKE 'k1%'", "s = ''",
        "day = '1969-12-25' OR i16 IN (300, -600)", "us >= '1970-01-01 00:00:20' AND i32 < 0"};
    static final String PLAIN = "id INT, n INT, s STRING";
    static final String[] PLAIN_FILTERS = {"n = 14", "n = 15", "n IS NULL", "n BETWEEN 20 AND 26", "s = 'k3'", "n = 14 OR s = 'k3'", "n < 90 AND s = 'k3'"};

    @Override
    void recipes() {
        types();
        layouts();
        changes();
        keyTables();
        for (String name : new String[] {"python_btree", "python_bitmap", "rust_btree", "rust_bitmap"}) {
            existing(name, "another writer's indexes on every type").filters("i32 = 70000", "d = 0", "large < -1", "s LIKE 'k1%'");
        }
        existing("python_updated", "pypaimon updated a column after it built an index that names no snapshot").filters("n = 14", "n = 15");
    }

    /** Each column's values are scattered, so statistics rule out no file. */
    static String typed(int id) {
        String[] reals = {"NaN", "-0.0", "0.0", "Infinity", "-Infinity"};
        String[] texts = {"''", "é", "\uffee", "\ud83d\ude00", "k"};
        List<IntFunction<Object>> columns = List.of(
                n -> n > 0, n -> n, n -> n * 300, n -> n * 70000, n -> n * 3000000000L,
                n -> n > 25 ? reals[n % 5] : n / 4.0, n -> n > 25 ? reals[n % 5] : n / 8.0,
                n -> n + ".25", n -> n + "0".repeat(Math.abs(n) % 24) + ".5", n -> n > 25 ? texts[n % 5] : "k" + n, n -> "c" + n,
                n -> java.time.LocalDate.ofEpochDay(n), n -> "12:00:%02d.%03d".formatted(n + 30 >> 1, n + 30),
                n -> moment(n * 400_000_000L), n -> moment(n * 400_000_000L), n -> moment(n * 1_000_001_000L), n -> moment(n * 400L), n -> moment(n * 500_000L));
        StringBuilder row = new StringBuilder().append(id);
        for (int i = 0; i < columns.size(); i++) {
            int n = noise(id * 100 + i, 64) - 30;
            row.append(", ").append(n > 30 ? null : columns.get(i).apply(n));
        }
        return row.toString();
    }

    static String moment(long nanos) {
        return java.time.format.DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS").format(java.time.LocalDateTime.of(1970, 1, 1, 0, 0).plusNanos(nanos));
    }

    /** Only even numbers, so an odd one lies within every file's bounds and in no file. */
    static String plain(int id) { return row(id, id % 29 == 7 ? null : 2 * noise(id, 100), "k" + noise(-id, 40)); }

    static String[] plainRows(int first) { return rows(first, first + 59, GlobalIndexesArea::plain); }

    private Recipe evolving(String name, String note, String columns) { return table(name, note, columns).with(EVOLUTION).with(SMALL_BLOCKS); }

    private Recipe threeFiles(String name, String note, String... options) {
        return evolving(name, note, PLAIN).with(options).commit(plainRows(0)).commit(plainRows(60)).commit(plainRows(120));
    }

    private void types() {
        for (String kind : new String[] {"btree", "bitmap"}) {
            for (String format : kind.equals("btree") ? new String[] {"parquet", "orc"} : new String[] {"parquet"}) {
                evolving(kind + "_" + format, "an index on every type", TYPES).with("file.format=" + format)
                        .commit(rows(0, 39, GlobalIndexesArea::typed)).commit(rows(40, 79, GlobalIndexesArea::typed)).commit(rows(80, 119, GlobalIndexesArea::typed))
                        .step(index(kind, INDEXED)).filters(TYPE_FILTERS);
            }
        }
    }

    private void layouts() {
        for (String codec : new String[] {"zstd", "lz4", "lzo"}) {
            evolving(codec + "_blocks", "compressed blocks", PLAIN)
                    .with("btree-index.compression=" + codec, "bitmap-index.compression=" + codec, "btree-index.block-size=1kb", "bitmap-index.dictionary-block-size=1kb")
                    .commit(rows(0, 59, i -> plain(i) + "-long-suffix".repeat(i % 2 * 4))).commit(plainRows(60))
                    .step(index("btree", "n")).step(index("bitmap", "s")).filters(PLAIN_FILTERS);
        }
        evolving("version_2", "single ids, delta lists and bitmaps as postings, and a Bloom filter", PLAIN)
                .with("btree-index.file-version=2", "btree-index.bloom-filter.enabled=true")
                .commit(plainRows(0)).commit(rows(60, 299, i -> i < 280 ? row(i, 14, "k3") : plain(i))).commit(plainRows(300))
                .step(index("btree", "n", "s")).filters(PLAIN_FILTERS);
        threeFiles("many_index_files", "the keys of one row range are dealt into several files", "sorted-index.records-per-file=30")
                .step(index("btree", "n")).step(index("bitmap", "s")).filters(PLAIN_FILTERS);
        threeFiles("composite", "one BTree on two columns").step(index("btree", "s,n")).filters(PLAIN_FILTERS).filters("s = 'k3' AND n IS NULL");
        evolving("partitioned", "the row ranges of partitions alternate", PLAIN + ", p INT").partition("p").with("index-file-in-data-file-dir=true")
                .commit(rows(0, 89, i -> row(plain(i), i % 3))).commit(rows(90, 179, i -> row(plain(i), i % 3)))
                .step(index("btree", "n")).step(index("bitmap", "s")).filters(PLAIN_FILTERS).filters("p = 1 AND n = 14", "p = 1 OR n = 14");
        evolving("large", "files of many pages, and an index of many blocks", "id INT, n INT").with("btree-index.block-size=4kb", "parquet.page.row.count.limit=1000")
                .commit(rows(0, 19999, i -> row(i, i * 7919 % 40009 * 2))).commit(rows(20000, 39999, i -> row(i, i * 7919 % 40009 * 2)))
                .step(index("btree", "n")).fullRead(count()).filters("n = 15838", "n = 15839", "n BETWEEN 100 AND 120");
    }

    private void changes() {
        String[] odd = rows(0, 59, i -> "" + (2 * i + 1));
        for (boolean namesSnapshot : new boolean[] {true, false}) {
            String suffix = namesSnapshot ? "" : "_by_2_0";
            Recipe.Step build = index("btree", namesSnapshot, "n", "s");
            threeFiles("appended" + suffix, "rows came after the index").step(build).commit(rows(180, 239, i -> row(i, i - 180, "k3"))).filters(PLAIN_FILTERS);
            threeFiles("updated" + suffix, "one file's values changed after the index").step(build).commitColumns("n", 60, odd).filters(PLAIN_FILTERS);
            threeFiles("updated_first" + suffix, "values changed before the index").commitColumns("n", 60, odd).step(build).filters(PLAIN_FILTERS);
            threeFiles("compacted" + suffix, "files were joined after the index").step(build).step(GlobalIndexesArea::compact).filters(PLAIN_FILTERS);
            threeFiles("updated_and_compacted" + suffix, "compaction hides an update that the index lacks")
                    .step(build).commitColumns("n", 60, odd).step(GlobalIndexesArea::compact).filters(read().anyPruning(), PLAIN_FILTERS);
        }
        threeFiles("two_builds", "a second index covers later rows").step(index("btree", "n")).commit(plainRows(180)).step(index("btree", "n")).filters(PLAIN_FILTERS);
        threeFiles("deleted", "rows were deleted before and after the index", VECTORS).deleteRows((file, position) -> position % 5 == 0)
                .step(index("btree", "n")).step(index("bitmap", "s")).deleteRows((file, position) -> position % 7 == 0).filters(PLAIN_FILTERS);
        threeFiles("renamed", "indexed columns swap names").step(index("btree", "id", "n")).rename("n", "x").rename("id", "n").filters("n = 15", "x = 15");
        for (boolean compacts : new boolean[] {false, true}) {
            Recipe recipe = evolving(compacts ? "retyped_and_compacted" : "retyped", "the index's keys have the width of the new type, but another scale", "id INT, n DECIMAL(9,0), s STRING")
                    .commit(plainRows(0)).commit(plainRows(60)).step(index("btree", "n")).retype("n", "DECIMAL(11,2)");
            (compacts ? recipe.step(GlobalIndexesArea::compact) : recipe).filters("n = 14", "n > 150");
        }
    }

    /** Only files that a compaction wrote are indexed. */
    private void keyTables() {
        String all = String.join(",", INDEXED);
        for (String kind : new String[] {"btree", "bitmap"}) {
            table("key_" + kind, "an index on every type, and newer rows without one", TYPES).key("id").with(VECTORS, "pk-" + kind + ".index.columns=" + all)
                    .commit(rows(0, 49, GlobalIndexesArea::typed)).commit(rows(40, 79, GlobalIndexesArea::typed)).compact().tag("indexed")
                    .commit(rows(70, 89, i -> typed(i + 1000).replaceFirst("\\d+", "" + i))).filters(TYPE_FILTERS);
        }
        String[] indexes = {VECTORS, "pk-btree.index.columns=n", "pk-bitmap.index.columns=s"};
        table("key_many_files", "one index numbers the rows of several files", PLAIN + ", p INT").partition("p").key("p", "id")
                .with(indexes).with("bucket=2", "index-file-in-data-file-dir=true", "target-file-size=1kb", "write.batch-size=64")
                .stopCompacting().commit(rows(0, 8999, i -> i % 9 == 0 ? row(i, 0, "old", i % 2) : null))
                .commit(rows(0, 8999, i -> row(i, i * 7919 % 9001 * 2, "k" + noise(i, 40), i % 2))).compact().writer()
                .commit("3, 15, k3, 1", "-D 4, 0, a, 0").fullRead(count()).filters("n = 14", "n = 15", "n = 17", "n < 90 AND s = 'k3'");
        table("key_level_0", "a read of level 0 finds newer records, which no index covers", PLAIN).key("id").with(indexes)
                .commit(rows(0, 99, GlobalIndexesArea::plain)).commit(rows(90, 179, GlobalIndexesArea::plain)).compact()
                .stopCompacting().commit(rows(0, 99, i -> row(i, 2 * i + 1, "k3"))).filters(PLAIN_FILTERS);
    }

    static void compact(FileStoreTable stored) throws Exception {
        FileStoreTable table = Writes.withOptions(stored, pairs("compaction.min.file-num=2"));
        List<CommitMessage> messages = new ArrayList<>();
        for (DataEvolutionCompactTask task : new DataEvolutionCompactCoordinator(table, false, false, table.latestSnapshot().get()).plan()) {
            messages.add(task.doCompact(table, Writes.USER));
        }
        if (messages.isEmpty()) {
            throw new IllegalStateException("nothing was compacted");
        }
        commit(table, messages);
    }

    static Recipe.Step index(String kind, String... columnLists) { return index(kind, true, columnLists); }

    /** Indexes the rows that have no such index yet. Before Paimon 2.1, an index did not name the snapshot that it was built from. */
    static Recipe.Step index(String kind, boolean namesSnapshot, String... columnLists) {
        return table -> {
            List<CommitMessage> messages = new ArrayList<>();
            for (String list : columnLists) {
                List<String> columns = List.of(list.split(","));
                ScanResult<DataSplit> scan = new SortedGlobalIndexScanner(table, kind).withIndexFields(columns).incrementalScan().get();
                SortedGlobalIndexWriter writer = new SortedGlobalIndexWriter(table, kind).withIndexFields(columns);
                for (var partition : GlobalIndexBuilderUtils.groupSplitsByRange(scan.rowRangeIndex(), scan.entries()).entrySet()) {
                    for (var range : partition.getValue().entrySet()) {
                        Iterator<InternalRow> keys = sortedKeys(table, columns, range.getValue());
                        messages.addAll(writer.buildForSinglePartition(range.getKey(), partition.getKey(), keys, scan.scanSnapshotId()));
                    }
                }
            }
            if (!namesSnapshot) {
                messages.forEach(message -> ((CommitMessageImpl) message).newFilesIncrement().newIndexFiles().replaceAll(GlobalIndexesArea::withoutSource));
            }
            commit(table, messages);
        };
    }

    /** Pairs of a key and a row id, in the order that Flink and Spark give the index's writer. */
    private static Iterator<InternalRow> sortedKeys(FileStoreTable table, List<String> columns, List<Split> splits) throws Exception {
        RowType key = table.rowType().project(columns);
        RowType type = SpecialFields.rowTypeWithRowId(key);
        InternalRowSerializer copier = new InternalRowSerializer(type);
        InternalRow.FieldGetter first = InternalRow.createFieldGetter(key.getTypeAt(0), 0);
        List<InternalRow> rows = new ArrayList<>();
        table.newReadBuilder().withReadType(type).newRead().createReader(splits).forEachRemaining(row -> {
            InternalRow copy = copier.toBinaryRow(row).copy();
            rows.add(GenericRow.of(columns.size() > 1 ? copy : first.getFieldOrNull(copy), copy.getLong(columns.size())));
        });
        KeySerializer serializer = columns.size() > 1 ? new CompositeKeySerializer(key) : KeySerializer.create(key.getTypeAt(0));
        rows.sort(Comparator.<InternalRow, Object>comparing(row -> ((GenericRow) row).getField(0), Comparator.nullsFirst(serializer.createComparator()))
                .thenComparingLong(row -> row.getLong(1)));
        return rows.iterator();
    }

    private static IndexFileMeta withoutSource(IndexFileMeta file) {
        GlobalIndexMeta meta = file.globalIndexMeta();
        return new IndexFileMeta(file.indexType(), file.fileName(), file.fileSize(), file.rowCount(),
                new GlobalIndexMeta(meta.rowRangeStart(), meta.rowRangeEnd(), meta.indexFieldId(), meta.extraFieldIds(), meta.indexMeta()), file.externalPath());
    }

    private static void commit(FileStoreTable table, List<CommitMessage> messages) throws Exception {
        try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
            commit.commit(messages);
        }
    }
}
