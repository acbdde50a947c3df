import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.paimon.table.sink.StreamWriteBuilder;
import org.apache.paimon.table.source.ReadBuilder;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** {@code MaintainWorker JOB} is the twin of {@code harness/maintain_worker.py}. It is sent a warehouse for each pass. */
public final class MaintainWorker {
    record MaintainJob(String action, String table, String tables, int threads) {}

    private static final int UPSERTS = 6;

    public static void main(String[] args) throws Exception {
        MaintainJob job = Job.JSON.readValue(args[0], MaintainJob.class);
        List<InternalRow> rows = job.action().startsWith("upsert") ? load(open(job.tables(), "upserts")) : List.of();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            FileStoreTable table = open(Job.JSON.readValue(line, String.class), job.table());
            long nanos = switch (job.action()) {
                case "compact" -> compact(table, job.threads());
                case "upsert" -> upsert(table, rows, job.threads(), 0, 1);
                case "upsert-again" -> upsert(table, rows, job.threads(), 1, UPSERTS);
                default -> expire(table);
            };
            System.out.println(Job.JSON.writeValueAsString(nanos / 1e9));
        }
        System.exit(0);
    }

    private static FileStoreTable open(String warehouse, String name) throws Exception {
        var catalog = CatalogFactory.createCatalog(CatalogContext.create(new Path(warehouse)));
        return (FileStoreTable) catalog.getTable(Identifier.create("bench", name));
    }

    private static List<InternalRow> load(FileStoreTable table) throws Exception {
        ReadBuilder builder = table.newReadBuilder();
        InternalRowSerializer serializer = new InternalRowSerializer(table.rowType());
        List<InternalRow> rows = new ArrayList<>();
        builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(row -> rows.add(serializer.copy(row)));
        return rows;
    }

    private static long compact(FileStoreTable table, int threads) throws Exception {
        long before = System.nanoTime();
        try (Writers writers = new Writers(table, threads)) {
            writers.commit(0, (write, thread) -> {
                for (int bucket = thread; bucket < table.coreOptions().bucket(); bucket += threads) {
                    write.compact(BinaryRow.EMPTY_ROW, bucket, true);
                }
            });
            return System.nanoTime() - before;
        }
    }

    /** Makes {@code end} commits with the same writers, and times those from {@code first} on. */
    private static long upsert(FileStoreTable table, List<InternalRow> rows, int threads, int first, int end)
            throws Exception {
        long nanos = 0;
        int size = rows.size() / UPSERTS;
        try (Writers writers = new Writers(table, threads)) {
            for (int i = 0; i < end; i++) {
                var shares = WriteWorker.divide(table, rows.subList(i * size, (i + 1) * size), threads);
                long before = System.nanoTime();
                writers.commit(i, (write, thread) -> {
                    for (InternalRow row : shares.get(thread)) {
                        write.write(row);
                    }
                });
                nanos += i < first ? 0 : System.nanoTime() - before;
            }
        }
        return nanos;
    }

    private static long expire(FileStoreTable table) {
        var config = ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).snapshotMaxDeletes(1_000_000);
        long before = System.nanoTime();
        table.newExpireSnapshots().config(config.build()).expire();
        return System.nanoTime() - before;
    }

    private interface Work {
        void run(StreamTableWrite write, int thread) throws Exception;
    }

    /** A writer for each thread, and one committer, as a Flink job has. */
    private static final class Writers implements AutoCloseable {
        private final List<StreamTableWrite> writes = new ArrayList<>();
        private final List<IOManager> scratch = new ArrayList<>();
        private final StreamTableCommit committer;
        private final ExecutorService pool;

        Writers(FileStoreTable table, int threads) {
            StreamWriteBuilder builder = table.newStreamWriteBuilder();
            for (int i = 0; i < threads; i++) {
                scratch.add(IOManager.create(System.getProperty("java.io.tmpdir")));
                writes.add(builder.newWrite());
                writes.get(i).withIOManager(scratch.get(i));
            }
            committer = builder.newCommit();
            pool = Executors.newFixedThreadPool(threads);
        }

        void commit(long identifier, Work work) throws Exception {
            List<Future<List<CommitMessage>>> prepared = new ArrayList<>();
            for (StreamTableWrite write : writes) {
                int thread = prepared.size();
                prepared.add(pool.submit(() -> {
                    work.run(write, thread);
                    return write.prepareCommit(true, identifier);
                }));
            }
            List<CommitMessage> messages = new ArrayList<>();
            for (Future<List<CommitMessage>> part : prepared) {
                messages.addAll(part.get());
            }
            committer.commit(identifier, messages);
        }

        @Override
        public void close() throws Exception {
            pool.shutdown();
            committer.close();
            for (int i = 0; i < writes.size(); i++) {
                writes.get(i).close();
                scratch.get(i).close();
            }
        }
    }
}
