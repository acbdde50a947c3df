import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.FixedBucketRowKeyExtractor;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * {@code LookupWorker JOB KEYS} is the twin of {@code harness/lookup_worker.py}. Its lookup files go
 * to {@code java.io.tmpdir}.
 */
public final class LookupWorker {
    private static final ExecutorService THREADS = Executors.newFixedThreadPool(2);

    private final Job job;
    private LookupReader reader;

    record Timing(long nanos, long median, long p99, long rows, long checksum) {}

    private LookupWorker(Job job) {
        this.job = job;
    }

    public static void main(String[] args) {
        try {
            LookupWorker worker = new LookupWorker(Job.JSON.readValue(args[0], Job.class));
            BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
            for (String line = requests.readLine(); line != null; line = requests.readLine()) {
                int[] words = Job.JSON.readValue(line, int[].class);
                if (words == null) {
                    worker.close();
                    System.out.println("{}");
                } else {
                    long[] keys = readKeys(args[1], words[0], words[1]);
                    System.out.println(Job.JSON.writeValueAsString(worker.run(keys, words[2], words[3], words[4] != 0)));
                }
            }
        } catch (Throwable failure) {
            System.err.println(failure);
        }
        System.exit(0);
    }

    private static long[] readKeys(String path, int first, int count) throws Exception {
        byte[] bytes = new byte[count * Long.BYTES];
        try (RandomAccessFile file = new RandomAccessFile(path, "r")) {
            file.seek((long) first * Long.BYTES);
            file.readFully(bytes);
        }
        long[] keys = new long[count];
        ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asLongBuffer().get(keys);
        return keys;
    }

    private void close() throws Exception {
        if (reader != null) {
            reader.lookups.close();
        }
        reader = null;
        System.gc();
    }

    private Timing run(long[] keys, int threads, int batch, boolean exact) throws Exception {
        long[] nanos = new long[keys.length / batch];
        long start = System.nanoTime();
        reader = reader == null ? new LookupReader(job) : reader;
        List<Callable<Job.Tally>> shares = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            int first = nanos.length * i / threads;
            int end = nanos.length * (i + 1) / threads;
            shares.add(() -> lookUp(keys, batch, exact, nanos, first, end));
        }
        Job.Tally tally = Job.Tally.NONE;
        for (Future<Job.Tally> share : THREADS.invokeAll(shares)) {
            tally = tally.plus(share.get());
        }
        long elapsed = System.nanoTime() - start;
        Arrays.sort(nanos);
        return new Timing(elapsed, nanos[nanos.length / 2], nanos[nanos.length * 99 / 100], tally.rows(), tally.checksum());
    }

    /** Java has no call for a batch, so it takes the keys of one in a loop. */
    private Job.Tally lookUp(long[] keys, int batch, boolean exact, long[] nanos, int first, int end) throws Exception {
        FileStoreTable table = (FileStoreTable) reader.scans.table;
        FixedBucketRowKeyExtractor buckets = new FixedBucketRowKeyExtractor(table.schema());
        RowHash hash = new RowHash(table.rowType(), exact);
        long rows = 0;
        long checksum = 0;
        long before = System.nanoTime();
        for (int call = first; call < end; call++) {
            for (int i = call * batch; i < (call + 1) * batch; i++) {
                GenericRow key = GenericRow.of(keys[i]);
                buckets.setRecord(key);
                InternalRow row = reader.lookups.lookup(BinaryRow.EMPTY_ROW, buckets.bucket(), key);
                if (row != null) {
                    rows++;
                    checksum += hash.of(row);
                }
            }
            long after = System.nanoTime();
            nanos[call] = after - before;
            before = after;
        }
        return new Job.Tally(rows, checksum);
    }
}
