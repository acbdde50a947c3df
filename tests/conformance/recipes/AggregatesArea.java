import java.io.IOException;
import java.util.*;
import java.util.function.Supplier;
import java.util.stream.*;
import org.apache.paimon.shade.org.apache.datasketches.hll.*;
import org.apache.paimon.shade.org.apache.datasketches.theta.UpdateSketch;
import org.apache.paimon.utils.*;

/** Seeded random histories for every aggregate function, in every setting that can call it. */
class AggregatesArea extends Area {
    /** Set KEYS in the environment for a longer check in a suite of its own. */
    private static final int KEYS = Integer.parseInt(System.getenv().getOrDefault("KEYS", "120"));
    private static final Set<String> RETRACTING =
            Set.of("sum", "product", "last_value", "last_non_null_value", "collect", "merge_map", "nested_update");

    private final Random random = new Random(1);
    private final List<Column> columns = new ArrayList<>();

    private record Column(String name, String function, String type, Supplier<String> value, String... options) {}

    private interface Bytes {
        byte[] next() throws IOException;
    }

    @Override
    void recipes() {
        numbers();
        pickers();
        containers();
        histories();
        sketches("rbm32", this::bitmap32);
        sketches("rbm64", this::bitmap64);
        sketches("hll_sketch", this::hll);
        sketches("theta_sketch", this::theta);
    }

    private void column(String function, String type, Supplier<String> value, String... options) {
        columns.add(new Column(function + "_" + columns.size(), function, type, value, options));
    }

    private Supplier<String> oneOf(String... values) {
        return () -> values[random.nextInt(values.length)];
    }

    private Supplier<String> listOf(Supplier<String> element) {
        return () -> Stream.generate(element).limit(random.nextInt(4)).collect(Collectors.joining(", ", "[", "]"));
    }

    private Supplier<String> mapOf(Supplier<String> value) {
        return () -> Stream.of("a", "b", "c", "d").filter(key -> random.nextBoolean()).map(key -> key + ": " + value.get())
                .collect(Collectors.joining(", ", "{", "}"));
    }

    private void numbers() {
        column("sum", "TINYINT", oneOf("-128", "127", "1", "50"));
        column("sum", "SMALLINT", oneOf("-32768", "32767", "1", "-300"));
        column("sum", "INT", oneOf("-2147483648", "2147483647", "1", "-70000"));
        column("sum", "BIGINT", oneOf("-9223372036854775808", "9223372036854775807", "1", "-7"));
        column("sum", "FLOAT", oneOf("0.1", "-0.0", "16777216", "3e38", "1"));
        column("sum", "DOUBLE", oneOf("0.1", "-0.0", "0.0", "1e16", "NaN", "1"));
        column("sum", "DECIMAL(9,2)", oneOf("0.01", "-12.50", "99999.99"));
        column("sum", "DECIMAL(38,0)", oneOf("9".repeat(38), "-" + "9".repeat(38), "1", "-5"));
        column("product", "TINYINT", oneOf("-128", "-1", "3", "20"));
        column("product", "INT", oneOf("-2147483648", "-1", "3", "70000"));
        column("product", "DOUBLE", oneOf("0.1", "-0.0", "3", "1e300"));
        column("product", "SMALLINT", oneOf("-32768", "-1", "3", "300"));
        column("product", "BIGINT", oneOf("-9223372036854775808", "-1", "3", "4000000000"));
        column("product", "FLOAT", oneOf("0.1", "-0.0", "3", "1e30"));
        column("product", "DECIMAL(5,2)", oneOf("0.05", "-1.25", "64", "0.32"));
        column("product", "DECIMAL(38,18)", oneOf("0.000000000000000005", "-1.25", "1099511627776", "0.000000000931322575", "-1048576", "81.92"), "ignore-retract=true");
        column("product", "DECIMAL(38,18)", oneOf("0.000000000000000005", "-1.25", "1099511627776", "0.5", "-1048576", "81.92"));
    }

    private void pickers() {
        for (String function : List.of("min", "max")) {
            column(function, "SMALLINT", oneOf("-5", "0", "300"));
            column(function, "INT", oneOf("-2147483648", "0", "7", "2147483647"));
            column(function, "TIMESTAMP(6)", oneOf("1969-12-31 23:59:59.5", "2024-01-01", "2024-01-01 00:00:00.000001"));
            column(function, "FLOAT", oneOf("NaN", "-0.0", "0.0", "-1.5", "Infinity"));
            column(function, "DOUBLE", oneOf("NaN", "-0.0", "0.0", "-1.5", "-Infinity"));
            column(function, "DECIMAL(30,2)", oneOf("-1e25", "-0.01", "0", "1e25"));
            column(function, "STRING", oneOf("''", "a", "ab", "é", "z"));
        }
        column("bool_and", "BOOLEAN", oneOf("true", "true", "false"));
        column("bool_or", "BOOLEAN", oneOf("true", "false", "false"));
        for (String function : List.of("first_value", "first_non_null_value", "last_value", "last_non_null_value")) {
            column(function, "INT", () -> "" + random.nextInt(1000));
        }
        Supplier<String> words = oneOf("a", "b", "'a,b'", "'b,,c,'", "''", "' '", "'\u3000\t'", "'\u00a0'", "'a::c d'", "':::'");
        column("listagg", "STRING", words);
        column("listagg", "STRING", words, "distinct=true");
        column("listagg", "STRING", words, "distinct=true", "list-agg-delimiter=::");
        column("listagg", "STRING", words, "distinct=true", "list-agg-delimiter=");
    }

    private void containers() {
        Supplier<String> small = oneOf("1", "2", "3", "null");
        Supplier<String> item = () -> "(" + row(small.get(), small.get(), small.get()) + ")";
        Supplier<String> itemOrNull = () -> random.nextInt(6) == 0 ? "null" : item.get();
        String items = "ARRAY<ROW<k INT, version INT, v INT>>";
        column("collect", "ARRAY<INT>", listOf(small));
        column("collect", "ARRAY<DOUBLE>", listOf(oneOf("NaN", "0.0", "-0.0", "null")), "distinct=true");
        column("collect", "ARRAY<ROW<x INT, y STRING>>", listOf(oneOf("(1, a)", "(1, null)", "(2, a)")), "distinct=true");
        column("merge_map", "MAP<STRING, INT>", mapOf(small));
        column("merge_map_with_keytime", "MAP<STRING, ROW<v INT, at STRING>>",
                mapOf(oneOf("null", "(1, null)", "(2, 10)", "(3, 9)", "(4, 9)", "(5, \uff21)", "(6, \ud83d\ude00)")));
        column("nested_update", items, listOf(itemOrNull), "count-limit=4");
        column("nested_update", items, listOf(itemOrNull), "nested-key=k");
        column("nested_update", items, listOf(itemOrNull), "nested-key=k", "nested-sequence-field=version", "nested-key-null-strategy=ignore");
        column("nested_partial_update", items, listOf(itemOrNull), "nested-key=k");
    }

    private void histories() {
        String[] adds = {"", "", "+U "}, all = {"", "", "+U ", "-U ", "-D "};
        String aggregation = "merge-engine=aggregation";
        history("added", "nothing is retracted", adds, 4, false, aggregation);
        history("added_without_nulls", "no value is null", adds, 0, false, aggregation);
        history("retracted", "functions retract if they can", all, 4, false, aggregation);
        history("retractions_ignored", "no function retracts", all, 4, true, aggregation);
        history("removed", "a -D removes the row", new String[] {"", "", "+U ", "-D "}, 4, false, aggregation, "aggregation.remove-record-on-delete=true");

        String members = columns.stream().map(Column::name).collect(Collectors.joining(","));
        String[] groups = {"merge-engine=partial-update", "fields.s.sequence-group=plain," + members, "fields.t,u.sequence-group=other"};
        history("grouped", "records arrive out of order in a sequence group", adds, 4, false, groups);
        history("grouped_retracted", "a sequence group retracts", all, 4, false, groups);
        history("grouped_retractions_ignored", "a sequence group's functions ignore retractions", all, 4, true, groups);
        history("grouped_removed", "another sequence group removes the row", all, 4, false,
                concat(groups, new String[] {"partial-update.remove-record-on-sequence-group=u"}));
    }

    /** One value in `nullEvery` is null. */
    private void history(String name, String note, String[] kinds, int nullEvery, boolean ignoresAll, String... options) {
        String types = columns.stream().map(column -> column.name + " " + column.type).collect(Collectors.joining(", "));
        Recipe recipe = table(name, note, "id INT, plain INT, s BIGINT, t INT, u STRING, other INT, free INT, " + types)
                .key("id").with(WRITE_ONLY).with(options);
        boolean retracts = List.of(kinds).contains("-U ");
        for (Column column : columns) {
            String prefix = "fields." + column.name + ".";
            recipe.with(prefix + "aggregate-function=" + column.function);
            Arrays.stream(column.options).filter(option -> retracts || !option.startsWith("ignore")).forEach(option -> recipe.with(prefix + option));
            if (ignoresAll || retracts && !RETRACTING.contains(column.function)) {
                recipe.with(prefix + "ignore-retract=true");
            }
        }
        List<String> rows = new ArrayList<>();
        for (int key = 0; key < KEYS; key++) {
            for (int n = random.nextInt(5); n >= 0; n--) {
                Stream<String> values = Stream.concat(Stream.generate(oneOf("1", "2", "3")).limit(6), columns.stream().map(column -> column.value.get()));
                rows.add(oneOf(kinds).get() + key + ", "
                        + values.map(value -> nullEvery > 0 && random.nextInt(nullEvery) == 0 ? "null" : value).collect(Collectors.joining(", ")));
            }
        }
        recipe.commit(apart(rows.toArray(String[]::new))).check(count(), select("other", "id"), select("free"), on("$audit_log"));
    }

    private void sketches(String function, Bytes value) {
        List<String> rows = new ArrayList<>();
        try {
            for (int key = 0; key < KEYS / 4; key++) {
                for (int n = 1 + random.nextInt(2); n >= 0; n--) {
                    rows.add(key + ", 0x" + HexFormat.of().formatHex(value.next()));
                }
            }
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
        table(function, "unions of every form and size, byte for byte", "id INT, v BYTES").key("id")
                .with(WRITE_ONLY, "merge-engine=aggregation", "fields.v.aggregate-function=" + function).commit(apart(rows.toArray(String[]::new)));
    }

    private int pick(int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** The low halves of one container: a few, a run, or a dense or sparse pattern. */
    private IntStream container() {
        int start = pick(0, 1, 3, 6, 5000, 57_000), step = pick(1, 1, 2, 3);
        return IntStream.range(0, pick(1, 1, 2, 3, 4, 9, 2500, 4200)).map(i -> start + i * step).filter(low -> low < 65_536);
    }

    private byte[] bitmap32() {
        return RoaringBitmap32.bitmapOf(IntStream.generate(() -> pick(0, 1, 2, 3, 4, 5, 6, 7, 8, 65_535)).limit(pick(0, 1, 3, 9))
                .flatMap(high -> container().map(low -> high << 16 | low)).toArray()).serialize();
    }

    private byte[] bitmap64() throws IOException {
        RoaringBitmap64 bitmap = new RoaringBitmap64();
        for (int n = pick(0, 1, 3, 9, 20, 45); n > 0; n--) {
            long high = (long) random.nextInt(256) << pick(16, 16, 16, 16, 16, 16, 32, 56);
            (n <= 2 ? container() : IntStream.of(n)).forEach(low -> bitmap.add(high | low));
        }
        bitmap.or(RoaringBitmap64.bitmapOf(random.nextBoolean() ? new long[0] : new long[] {2, 4}));
        return bitmap.serialize();
    }

    private byte[] hll() {
        HllSketch sketch = new HllSketch(pick(4, 7, 8, 10, 12, 12, 12), TgtHllType.values()[random.nextInt(3)]);
        int first = pick(0, 5, 200, 100_000);
        IntStream.range(first, first + pick(0, 3, 6, 20, 90, 300, 380, 3000, 200_000)).forEach(sketch::update);
        return random.nextInt(4) == 0 ? sketch.toUpdatableByteArray() : sketch.toCompactByteArray();
    }

    private byte[] theta() {
        UpdateSketch sketch = UpdateSketch.builder().setNominalEntries(pick(16, 4096, 4096, 4096)).setP(random.nextInt(6) == 0 ? 0.5f : 1).build();
        int first = pick(0, 0, 1, 2000);
        IntStream.range(first, first + pick(0, 0, 1, 1, 2, 2, 50, 50, 100, 3000)).forEach(sketch::update);
        return switch (random.nextInt(5)) {
            case 0 -> sketch.toByteArray();
            case 1 -> sketch.compact(false, null).toByteArray();
            case 2 -> sketch.compact().toByteArrayCompressed();
            default -> sketch.compact().toByteArray();
        };
    }
}
