import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.core.JsonGenerator;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.utils.SegmentsCache;

/** {@link Writer} and {@link Oracle} in one JVM, for harness/twins and harness/sweep.py. */
public final class Twins {
    // Opened tables, with their manifests. Each step has Java write to one twin, which clears them all.
    private static final Map<String, Table> TABLES = new HashMap<>();

    public static void main(String[] args) throws IOException {
        Server.serve(Twins::handle);
    }

    private static Map<String, Object> handle(JsonNode request, JsonGenerator out) throws Exception {
        return switch (request.get("role").asText()) {
            case "write" -> {
                TABLES.clear();
                yield Writer.handle(request, out);
            }
            case "digest" -> digest(request);
            default -> Oracle.answer(table(request), request, out);
        };
    }

    private static Table table(JsonNode request) throws Exception {
        String name = request.get("warehouse").asText() + "/" + request.get("table").asText();
        if (!TABLES.containsKey(name)) {
            Table table = Oracle.openTable(request);
            if (table instanceof FileStoreTable stored) {
                // Most files are small, and a reader clears a whole batch for each.
                FileStoreTable reader = stored.copy(Map.of("read.batch-size", "128"));
                reader.setManifestCache(SegmentsCache.create(MemorySize.ofMebiBytes(64), Long.MAX_VALUE));
                table = reader;
            }
            TABLES.put(name, table);
        }
        return TABLES.get(name);
    }

    /** A hash of a read's rows in any order, which spares Python from parsing rows that are the same. */
    private static Map<String, Object> digest(JsonNode request) throws Exception {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try (JsonGenerator rows = Server.JSON.getFactory().createGenerator(text)) {
            rows.setRootValueSeparator(null);
            Oracle.answer(table(request), request, rows);
        }
        String[] lines = text.toString(StandardCharsets.ISO_8859_1).split("\n");
        Arrays.sort(lines);
        MessageDigest hash = MessageDigest.getInstance("MD5");
        for (String line : lines) {
            hash.update(line.getBytes(StandardCharsets.ISO_8859_1));
        }
        return Map.of("digest", HexFormat.of().formatHex(hash.digest()));
    }
}
