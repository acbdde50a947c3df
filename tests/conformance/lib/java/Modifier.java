import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.reader.FileRecordIterator;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowKind;

/**
 * Deletes or updates the rows that match a predicate, which Java leaves to Flink and Spark. A key table must be one
 * that keeps the last record of a key.
 */
final class Modifier {
    static void carryOut(FileStoreTable table, JsonNode step) throws Exception {
        Predicate predicate = Predicates.build(step.get("predicate"), table.rowType());
        boolean hasKeys = !table.primaryKeys().isEmpty();
        boolean updates = step.has("column");
        if (!hasKeys && !updates && table.coreOptions().deletionVectorsEnabled()) {
            markDeleted(table, predicate);
            return;
        }
        List<InternalRow> changed = new ArrayList<>();
        List<InternalRow> after = new ArrayList<>();
        for (InternalRow row : readAll(table)) {
            boolean matches = predicate.test(row);
            if (matches) {
                row = updates ? updated(table, row, step) : row;
                changed.add(row);
            }
            row.setRowKind(!matches || !hasKeys ? RowKind.INSERT : updates ? RowKind.UPDATE_AFTER : RowKind.DELETE);
            if (updates || !matches) {
                after.add(row);
            }
        }
        if (!changed.isEmpty()) {
            FileStoreTable whole = table.copy(Map.of("dynamic-partition-overwrite", "false"));
            Writer.commit(whole, hasKeys ? changed : after, hasKeys ? null : Map.of());
        }
    }

    private static List<InternalRow> readAll(FileStoreTable table) throws Exception {
        InternalRowSerializer serializer = new InternalRowSerializer(table.rowType());
        List<InternalRow> rows = new ArrayList<>();
        table.newRead()
                .createReader(table.newReadBuilder().newScan().plan())
                .forEachRemaining(row -> rows.add(serializer.toBinaryRow(row).copy()));
        return rows;
    }

    private static InternalRow updated(FileStoreTable table, InternalRow row, JsonNode step) {
        GenericRow result = new GenericRow(row.getFieldCount());
        for (int i = 0; i < row.getFieldCount(); i++) {
            result.setField(i, InternalRow.createFieldGetter(table.rowType().getTypeAt(i), i).getFieldOrNull(row));
        }
        int column = table.rowType().getFieldIndex(step.get("column").asText());
        JsonNode value = step.get("value");
        result.setField(column, value.isNull() ? null : Scalars.parse(value, table.rowType().getTypeAt(column)));
        return result;
    }

    private static void markDeleted(FileStoreTable table, Predicate predicate) throws Exception {
        Map<BinaryRow, BaseAppendDeleteFileMaintainer> partitions = new HashMap<>();
        for (DataSplit split : table.newSnapshotReader().read().dataSplits()) {
            Map<String, DeletionVector> vectors = new HashMap<>();
            try (RecordReader<InternalRow> reader = table.newRead().createReader(split)) {
                for (FileRecordIterator<InternalRow> batch; (batch = (FileRecordIterator<InternalRow>) reader.readBatch()) != null; ) {
                    for (InternalRow row; (row = batch.next()) != null; ) {
                        if (predicate.test(row)) {
                            vectors.computeIfAbsent(batch.filePath().getName(), file -> new BitmapDeletionVector())
                                    .delete(batch.returnedPosition());
                        }
                    }
                    batch.releaseBatch();
                }
            }
            vectors.forEach((file, deleted) -> partitions
                    .computeIfAbsent(split.partition(), partition -> Writer.maintainer(table, partition))
                    .notifyNewDeletionVector(file, deleted));
        }
        Writer.commitVectors(table, partitions.values());
    }
}
