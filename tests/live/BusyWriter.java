import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.paimon.table.sink.StreamWriteBuilder;
import org.apache.paimon.types.DataTypes;

/**
 * Usage: BusyWriter WAREHOUSE key|append ROWS RETAINED
 *
 * <p>Creates live.t, and for each byte on standard input commits one round, which writes the ids from 0 to ROWS - 1
 * with the round's number. Every fourth round also compacts, and each expires all but RETAINED snapshots. Prints a line
 * when the table is there, and one after each round.
 */
public class BusyWriter {
    private static final int BUCKETS = 2;

    public static void main(String[] arguments) throws Exception {
        Table table = create(arguments[0], arguments[1].equals("key"), arguments[3]);
        int rows = Integer.parseInt(arguments[2]);
        StreamWriteBuilder builder = table.newStreamWriteBuilder();
        try (StreamTableWrite write = builder.newWrite(); StreamTableCommit commit = builder.newCommit()) {
            for (int round = 1; nextRoundIsWanted(); round++) {
                for (int id = 0; id < rows; id++) {
                    write.write(GenericRow.of(id, round));
                }
                for (int bucket = 0; bucket < BUCKETS && round % 4 == 0; bucket++) {
                    write.compact(BinaryRow.EMPTY_ROW, bucket, true);
                }
                commit.commit(round, write.prepareCommit(true, round));
            }
        }
        System.exit(0);
    }

    private static boolean nextRoundIsWanted() throws IOException {
        System.out.println("ready");
        return System.in.read() >= 0;
    }

    private static Table create(String warehouse, boolean hasKey, String retained) throws Exception {
        Schema.Builder schema = Schema.newBuilder().column("id", DataTypes.INT()).column("round", DataTypes.INT())
                .primaryKey(hasKey ? List.of("id") : List.of())
                .options(Map.of("bucket", "" + BUCKETS, "bucket-key", "id", "snapshot.num-retained.min", retained, "snapshot.num-retained.max", retained));
        Identifier name = Identifier.create("live", "t");
        Catalog catalog = CatalogFactory.createCatalog(CatalogContext.create(new Path(warehouse)));
        catalog.createDatabase("live", false);
        catalog.createTable(name, schema.build(), false);
        return catalog.getTable(name);
    }
}
