import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.TreeMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;

/**
 * Acts on the table at the given path, whose first column is an INT. Each line of input gets one line in reply.
 *
 * <p>"read NAME" reads one snapshot as that consumer, records its progress, and prints the first column. "list" prints the
 * consumers. "expire" expires all that it may, and prints the earliest snapshot's id.
 */
public class ConsumerClient {
    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            FileStoreTable table = FileStoreTableFactory.create(LocalFileIO.create(), new Path(arguments[0]));
            String[] words = line.split(" ");
            System.out.println("reply " + switch (words[0]) {
                case "read" -> read(table, words[1]);
                case "list" -> new TreeMap<>(table.consumerManager().consumers());
                default -> expire(table);
            });
        }
        System.exit(0);
    }

    private static String read(FileStoreTable table, String name) throws Exception {
        var builder = table.copy(Map.of("consumer-id", name, "consumer.expiration-time", "1 d")).newReadBuilder();
        var scan = builder.newStreamScan();
        var splits = scan.plan().splits();
        if (splits.isEmpty()) splits = scan.plan().splits(); // The first plan only finds the start.
        var ids = new StringBuilder();
        builder.newRead().createReader(splits).forEachRemaining((InternalRow row) -> ids.append(row.getInt(0)).append(' '));
        scan.notifyCheckpointComplete(scan.checkpoint());
        return ids.toString();
    }

    private static long expire(FileStoreTable table) {
        table.newExpireSnapshots().config(ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build()).expire();
        return table.snapshotManager().earliestSnapshotId();
    }
}
