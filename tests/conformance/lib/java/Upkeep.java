import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.operation.LocalOrphanFilesClean;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.snapshot.SnapshotReader;
import org.apache.paimon.utils.Pair;

/** Compacts tables, and keeps their history: snapshots, tags, branches and consumers. */
final class Upkeep {
    /** Returns false for a step of another kind. */
    static boolean carryOut(FileStoreTable table, JsonNode step) throws Exception {
        String name = step.path("name").asText();
        long snapshot = step.path("snapshot").asLong();
        switch (step.get("action").asText()) {
            case "compact" -> compact(table, step);
            case "merge manifests" -> mergeManifests(table);
            case "expire" -> expire(table, step.get("keep").asInt());
            case "clean" -> new LocalOrphanFilesClean(table, System.currentTimeMillis() + 1).clean();
            case "tag" -> table.createTag(name, snapshot);
            case "rename tag" -> table.renameTag(name, step.get("to").asText());
            case "delete tag" -> table.deleteTag(name);
            case "branch" -> table.createBranch(name, step.get("tag").asText());
            case "delete branch" -> table.deleteBranch(name);
            case "fast-forward" -> table.fastForward(name);
            case "roll back" -> table.rollbackTo(snapshot);
            case "roll back to tag" -> table.rollbackTo(name);
            case "consume" -> table.consumerManager().resetConsumer(name, new Consumer(snapshot + 1));
            case "delete consumer" -> table.consumerManager().deleteConsumer(name);
            default -> {
                return false;
            }
        }
        return true;
    }

    /** The names of the files that nothing refers to. */
    static List<String> orphans(FileStoreTable table) throws Exception {
        var found = new LocalOrphanFilesClean(table, System.currentTimeMillis() + 1, true).clean().getDeletedFilesPath();
        return found.stream().map(path -> path.getName()).toList();
    }

    static void compactBuckets(FileStoreTable table, List<Pair<BinaryRow, Integer>> buckets, boolean isFull)
            throws Exception {
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        try (IOManager scratch = IOManager.create(System.getProperty("java.io.tmpdir"));
                BatchTableWrite write = builder.newWrite();
                BatchTableCommit commit = builder.newCommit()) {
            write.withIOManager(scratch);
            for (var bucket : buckets) {
                write.compact(bucket.getLeft(), bucket.getRight(), isFull);
            }
            commit.commit(write.prepareCommit());
        }
    }

    private static void compact(FileStoreTable stored, JsonNode step) throws Exception {
        FileStoreTable table = stored.copy(Map.of("write-only", "false"));
        SnapshotReader reader = table.newSnapshotReader();
        if (step.has("partition")) {
            reader.withPartitionFilter(Writer.partition(table, step));
        }
        if (table.bucketMode() == BucketMode.BUCKET_UNAWARE) {
            compactPartitions(table, reader);
        } else {
            var buckets = reader.bucketEntries().stream().map(entry -> Pair.of(entry.partition(), entry.bucket()));
            compactBuckets(table, buckets.toList(), step.path("full").asBoolean(true));
        }
    }

    private static void compactPartitions(FileStoreTable table, SnapshotReader reader) throws Exception {
        Map<BinaryRow, List<DataFileMeta>> partitions = new HashMap<>();
        reader.readFileIterator().forEachRemaining(entry ->
                partitions.computeIfAbsent(entry.partition(), partition -> new ArrayList<>()).add(entry.file()));
        var write = (BaseAppendFileStoreWrite) table.store().newWrite("upkeep");
        List<CommitMessage> messages = new ArrayList<>();
        for (var files : partitions.entrySet()) {
            if (files.getValue().size() > 1) {
                messages.add(new AppendCompactTask(files.getKey(), files.getValue()).doCompact(table, write));
            }
        }
        write.close();
        try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
            commit.commit(messages);
        }
    }

    private static void mergeManifests(FileStoreTable table) throws Exception {
        try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
            commit.compactManifests();
        }
    }

    private static void expire(FileStoreTable table, int keep) {
        var config = ExpireConfig.builder().snapshotRetainMin(keep).snapshotRetainMax(keep).snapshotMaxDeletes(1000);
        table.newExpireSnapshots().config(config.build()).expire();
    }
}
