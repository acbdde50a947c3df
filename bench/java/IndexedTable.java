import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.globalindex.sorted.SortedGlobalIndexWriter;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.utils.Range;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** Orders under data evolution, with a BTree global index on each of two columns whose values are in no order. */
final class IndexedTable {
    private static final int KEY_BITS = 36;
    private static final int ROW_BITS = 27;

    private IndexedTable() {}

    static Schema.Builder schema() {
        return Orders.schema()
                .column("order_no", DataTypes.STRING())
                .option("row-tracking.enabled", "true")
                .option("data-evolution.enabled", "true");
    }

    /** The factor is odd, so no two rows share an order number. {@code harness/workloads.py} has the same formula. */
    static GenericRow row(long id) {
        return Orders.row(id, 0, orderNumber(id * 42_470_972_311L & (1L << KEY_BITS) - 1));
    }

    static void index(Table table) throws Exception {
        index(table, "order_no", row -> Long.parseLong(row.getString(0).toString().substring(4), 16),
                key -> BinaryString.fromString(orderNumber(key)));
        index(table, "customer_id", row -> row.getLong(0), key -> key);
    }

    private static String orderNumber(long key) {
        return "ORD-" + Long.toHexString(1L << KEY_BITS | key).substring(1);
    }

    /** Sorts as Flink or Spark would, with each key and its row id packed into one number. */
    private static void index(Table table, String column, ToLongFunction<InternalRow> toNumber, LongFunction<Object> toKey)
            throws Exception {
        ReadBuilder builder = table.newReadBuilder().withReadType(SpecialFields.rowTypeWithRowId(table.rowType().project(column)));
        LongStream.Builder packed = LongStream.builder();
        try (RecordReader<InternalRow> reader = builder.newRead().createReader(builder.newScan().plan())) {
            reader.forEachRemaining(row -> packed.add(toNumber.applyAsLong(row) << ROW_BITS | row.getLong(1)));
        }
        long[] sorted = packed.build().sorted().toArray();
        Iterator<InternalRow> entries = Arrays.stream(sorted)
                .<InternalRow>mapToObj(entry -> GenericRow.of(toKey.apply(entry >>> ROW_BITS), entry & (1L << ROW_BITS) - 1))
                .iterator();
        try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
            commit.commit(new SortedGlobalIndexWriter(table, "btree")
                    .withIndexFields(List.of(column))
                    .buildForSinglePartition(new Range(0, sorted.length - 1), BinaryRow.EMPTY_ROW, entries, table.latestSnapshot().get().id()));
        }
    }
}
