import org.apache.paimon.table.FileStoreTable;

/** Branches, chains, streams and system tables where they meet each other and the other features. */
class CombinationsArea extends Area {
    private static final String[] CHAIN = {"scan.fallback-snapshot-branch=snapshot", "scan.fallback-delta-branch=delta"};
    private static final Case FILES = read().on("$files").ignore("file_path");

    @Override
    void recipes() {
        chains();
        fallbacks();
        streams();
        systemTables();
    }

    private Recipe chain(Recipe table, String... options) {
        return table.with("chain-table.enabled=true", "sequence.field=seq", "bucket-key=id", "partition.timestamp-pattern=$day", "partition.timestamp-formatter=yyyyMMdd")
                .with(options).emptyBranch("snapshot").emptyBranch("delta").set(CHAIN).onBranch("snapshot").set(CHAIN).onBranch("delta").set(CHAIN).onBranch("main");
    }

    private void chains() {
        chain(table("chain_days", "deltas before the first full day, between two, on one, and a day of main", "id INT, seq INT, v STRING, day STRING").partition("day").key("day", "id"), "bucket=2")
                .commit("9, 9, main, 20240105")
                .onBranch("snapshot").commit("1, 3, full, 20240103", "2, 3, full, 20240103", "3, 3, full, 20240103", "1, 7, full, 20240107")
                .onBranch("delta").commit("1, 1, a, 20240101", "2, 2, b, 20240102", "4, 3, absorbed, 20240103", "1, 4, c, 20240104", "-D 2, 4, gone, 20240104")
                .commit("5, 5, d, 20240105", "1, 2, late, 20240106", "2, 8, e, 20240108")
                .filters("day = '20240106'", "v = 'full'", "id = 2", "day > '20240103' AND v <> 'c'")
                .check(count(), limit(4), select("v", "day"), read().on("$branch_delta"), read().on("$branch_snapshot"));
        chain(table("chain_groups", "each region has a chain of its own", "id INT, seq INT, v STRING, region STRING, day STRING").partition("region", "day").key("region", "day", "id"),
                "chain-table.chain-partition-keys=day")
                .onBranch("snapshot").commit("1, 1, full, eu, 20240101", "2, 2, full, us, 20240102")
                .onBranch("delta").commit("2, 2, a, eu, 20240102", "3, 3, b, eu, 20240103", "4, 1, c, us, 20240101", "5, 3, d, us, 20240103", "6, 3, e, za, 20240103")
                .filters("region = 'us'", "day = '20240103'");
        // Java confuses two schemas that have one id, so no two files here have that.
        chain(table("chain_evolved", "the branches number their schemas differently", "id INT, seq INT, v STRING, day STRING").partition("day").key("day", "id"))
                .onBranch("snapshot").set("owner.note=x").set("owner.note=y").commit("1, 1, old, 20240101").add("n", "INT").commit("2, 1, new, 20240101, 5")
                .onBranch("delta").add("n", "INT").commit("3, 2, delta, 20240102, 6")
                .onBranch("main").add("n", "INT").filters("n IS NULL");
        chain(table("chain_summed", "a chain under another merge engine", "id INT, seq INT, total INT, day STRING").partition("day").key("day", "id"),
                "merge-engine=aggregation", "fields.total.aggregate-function=sum")
                .onBranch("snapshot").commit("1, 1, 10, 20240101").onBranch("delta").commit("1, 2, 1, 20240102", "1, 3, 2, 20240103");
    }

    private void fallbacks() {
        table("fallback_renamed", "the other branch has other names and ids for the same columns", "id INT, v STRING, p STRING").partition("p")
                .emptyBranch("other").commit("1, main, a").onBranch("other").drop("id").add("number", "INT").moveFirst("number").commit("2, other, a", "3, other, b")
                .onBranch("main").set("scan.fallback-branch=other").filters("id = 3").check(limit(1), count());
        table("fallback_views", "views of a key table with a fallback", "id INT, v STRING, p STRING").partition("p").key("p", "id")
                .emptyBranch("other").commit("1, main, a").compact().commit("-D 1, main, a", "2, main, a")
                .onBranch("other").commit("1, other, a", "3, other, b").compact().commit("-D 3, other, b", "4, other, b")
                .onBranch("main").set("scan.fallback-branch=other")
                .check(read().on("$audit_log"), read().on("$ro"), read().on("$binlog"), tail("earliest"));
    }

    private void streams() {
        table("logged", "a log of several buckets, with its sequence numbers", "id INT, v STRING").key("id")
                .with("bucket=2", "changelog-producer=input", "table-read.sequence-number.enabled=true")
                .commit("1, a", "2, a", "3, a").commit("-U 1, a", "+U 1, b", "-D 2, a").commit("-U 3, a", "+U 3, c")
                .check(tail("earliest").on("$audit_log").where("rowkind <> '+I'"), tail("full").on("$audit_log"), tail("full"),
                        options("incremental-between=1,3").on("$audit_log").count());
        table("tracked", "row ids in a stream and in a range", "id INT").with("row-tracking.enabled=true").commit("1", "2").commit("3")
                .check(tail("earliest").on("$row_tracking"), tail("full").on("$ro"), options("incremental-between=1,2").on("$row_tracking"));
        table("consumed", "a stream starts where its consumer is", "id INT").commit("1").commit("2").commit("3").consumer("reader", 2)
                .check(read().tail().options("consumer-id=reader"), read().tail().options("consumer-id=reader", "consumer.ignore-progress=true", "scan.snapshot-id=3"));
    }

    private void systemTables() {
        table("retyped", "statistics after a cast, with dense statistics", "a INT, b STRING, c FLOAT, d INT").with("fields.d.stats-mode=none")
                .commit("1, 12, 0.1, 4", "300, 7, 2.5, 5").retype("a", "STRING").retype("c", "DOUBLE").drop("b").add("e", "DATE").commit("x, 1.5, 6, 2024-01-02")
                .check(FILES, FILES.options("scan.snapshot-id=1"), FILES.options("incremental-between=1,2"), read().on("$schemas"), read().on("$aggregation_fields"));
        table("odd_partitions", "null, empty and typed partition values", "id INT, s STRING, t TIMESTAMP(3), d DECIMAL(5, 2)").partition("s", "t", "d")
                .commit("1, a, 2024-01-02 03:04:00, 1.5", "2, null, 2024-01-02 03:04:05.120, null", "3, '', 2024-01-02 03:04:00, 1.5")
                .check(FILES, read().on("$partitions"), read().on("$buckets"), read().on("$manifests"));
        table("indexed", "embedded indexes, and those in files of their own", "id INT, v STRING, none STRING")
                .with("file-index.bitmap.columns=v,none", "file-index.bloom-filter.columns=id", "file-index.bloom-filter.id.items=10").commit("1, a, null", "2, b, null")
                .set("file-index.in-manifest-threshold=1 b").commit("3, c, null")
                .check(read().on("$file_indexes").ignore("file_path", "index_file_path"));
        table("retained", "how long tags are kept", "id INT").commit("1")
                .step(table -> tag(table, "short", 90_500)).step(table -> tag(table, "long", 129_600_000)).check(read().on("$tags"));
    }

    private static void tag(FileStoreTable table, String name, long millis) {
        table.createTag(name, java.time.Duration.ofMillis(millis));
    }
}
