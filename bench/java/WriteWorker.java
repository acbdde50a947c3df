import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.paimon.table.sink.StreamWriteBuilder;
import org.apache.paimon.table.sink.WriteSelector;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;

/** {@code WriteWorker JOB} is the twin of {@code harness/write_worker.py}. It is sent a warehouse for each pass. */
public final class WriteWorker {
    record WriteJob(long rows, boolean keyed, int commits, int threads) {}

    public static void main(String[] args) throws Exception {
        WriteJob job = Job.JSON.readValue(args[0], WriteJob.class);
        List<InternalRow> rows = new ArrayList<>(LongStream.range(0, job.rows()).mapToObj(id -> Orders.row(id, 0)).toList());
        if (job.keyed()) {
            Collections.shuffle(rows, new Random(0));
        }
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            Table table = open(Job.JSON.readValue(line, String.class));
            List<List<InternalRow>> shares = divide(table, rows, job.threads());
            long before = System.nanoTime();
            if (job.commits() == 1) {
                writeOnce(table, shares);
            } else {
                commitOften(table, rows, job.commits());
            }
            System.out.println(Job.JSON.writeValueAsString((System.nanoTime() - before) / 1e9));
        }
        System.exit(0);
    }

    /** The buffer holds all of a thread's rows, so Java neither spills nor compacts. */
    private static Table open(String warehouse) throws Exception {
        Catalog catalog = CatalogFactory.createCatalog(CatalogContext.create(new Path(warehouse)));
        return catalog.getTable(Identifier.create("bench", "written"))
                .copy(Map.of("write-only", "true", "write-buffer-size", "1 gb"));
    }

    static List<List<InternalRow>> divide(Table table, List<InternalRow> rows, int threads) {
        Optional<WriteSelector> byBucket = table.newBatchWriteBuilder().newWriteSelector();
        List<List<InternalRow>> shares = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            shares.add(new ArrayList<>());
        }
        for (int i = 0; i < rows.size(); i++) {
            int share = byBucket.isPresent()
                    ? byBucket.get().select(rows.get(i), threads)
                    : (int) ((long) i * threads / rows.size());
            shares.get(share).add(rows.get(i));
        }
        return shares;
    }

    private static void writeOnce(Table table, List<List<InternalRow>> shares) throws Exception {
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        var pool = Executors.newFixedThreadPool(shares.size());
        List<Future<List<CommitMessage>>> prepared = new ArrayList<>();
        for (List<InternalRow> share : shares) {
            prepared.add(pool.submit(() -> {
                try (BatchTableWrite write = builder.newWrite()) {
                    for (InternalRow row : share) {
                        write.write(row);
                    }
                    return write.prepareCommit();
                }
            }));
        }
        List<CommitMessage> messages = new ArrayList<>();
        for (Future<List<CommitMessage>> part : prepared) {
            messages.addAll(part.get());
        }
        pool.shutdown();
        try (BatchTableCommit commit = builder.newCommit()) {
            commit.commit(messages);
        }
    }

    private static void commitOften(Table table, List<InternalRow> rows, int commits) throws Exception {
        StreamWriteBuilder builder = table.newStreamWriteBuilder();
        int size = rows.size() / commits;
        try (StreamTableWrite write = builder.newWrite(); StreamTableCommit commit = builder.newCommit()) {
            for (int i = 0; i < commits; i++) {
                for (InternalRow row : rows.subList(i * size, (i + 1) * size)) {
                    write.write(row);
                }
                commit.commit(i, write.prepareCommit(false, i));
            }
        }
    }
}
