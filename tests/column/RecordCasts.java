import java.io.*;
import java.math.*;
import java.util.*;
import java.util.function.Supplier;
import org.apache.paimon.casting.*;
import org.apache.paimon.data.*;
import org.apache.paimon.types.*;

/**
 * Prints what Java Paimon casts edge and random values to, for test_casts.py. Needs JDK 17:
 *
 * <pre>java -cp "$(tests/conformance/lib/classpath 2.1.0)" tests/column/RecordCasts.java SEED COUNT</pre>
 *
 * COUNT is the number of random values for each pair of types. cast_driver.c explains the lines.
 */
public class RecordCasts {
    static final String[] TYPES = {
        "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(6, 1)",
        "DECIMAL(18, 3)", "DECIMAL(38, 10)", "DECIMAL(38, 38)", "DECIMAL(38, 0)", "CHAR(6)",
        "VARCHAR(4)", "STRING", "BINARY(4)", "VARBINARY(3)", "BYTES", "DATE", "TIME(0)", "TIME(2)",
        "TIME(3)", "TIMESTAMP(0)", "TIMESTAMP(2)", "TIMESTAMP(3)", "TIMESTAMP(4)", "TIMESTAMP(6)",
        "TIMESTAMP(9)", "TIMESTAMP(0) WITH LOCAL TIME ZONE", "TIMESTAMP(6) WITH LOCAL TIME ZONE"
    };
    static final long[] INTEGERS = {
        0, 1, -1, 127, -128, 300, -32769, 99999, 100000, 16777217, 1704164645, Integer.MAX_VALUE,
        Integer.MIN_VALUE, 9007199254740993L, (1L << 60) + (1L << 36) + 1, Long.MAX_VALUE, Long.MIN_VALUE
    };
    static final double[] REALS = {
        0, -0.0, 0.1, 0.15, -0.25, -2.75, 300.9, 1e-3, 9.999e-4, 1e7, 9999999.5, 2e23, 1e23, 2.0e-3,
        0x1p31, -0x1p31 - 0.5, 0x1p31 - 0.5, 0x1p63, -0x1p63, 0x1p62, 0x1p-44, 2.82879384806159E17, 1e38,
        Float.MIN_VALUE, Float.MIN_NORMAL, Float.MAX_VALUE, Double.MIN_VALUE, 2 * Double.MIN_VALUE,
        Double.MIN_NORMAL, Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };
    static final String[] TEXTS = ("|0|1|-0|+7|-|.|+.|5.|.5|-.05|12.75|1.2.3| 1|1 |127|128|-128|32768|2147483648"
        + "|-2147483648|9223372036854775807|9223372036854775808|-9223372036854775808|007|1e3|1E+3|1e-50|1e|1e400"
        + "|99999.95|99999.94|1.5f|2D|0x1.8p1|0X.8P-1f|0x1|NaN|-NaN|nan|Infinity|-Infinity|inf|--1|1_000"
        + "|1.00000005960464477539062500001|2.4703282292062328e-324|true|FALSE|Y|no|t|on|héllo wörld|日本語のテキストです"
        + "|2024-01-02|2024-1-2|2024-02|2024 x|2024-02-30|2023-02-29|2024-04-31|2024-01-32|2024-13-01|0000-01-01"
        + "|0001-01-01|+10000-01-01|10000-01-01| 2024 - 1 - 2|2024-01-02-03|2024/01/02|1969-12-31 23:59:59"
        + "|2024-01-02 03:04|2024-01-02T03:04|2024-01-02 3:4:5|2024-01-02 03:04:05.|2024-01-02 03:04:05.678"
        + "|1969-12-31T23:59:58.123456789|2024-01-02 03:04:05.1234567891|2024-01-02 24:00:00|2024-01-02 24:00:01"
        + "|2024-01-02 23:59:60|2024-01-02T03:04:05Z|2262-04-12 00:00:00|03:04|3:4:5|03:04:05.678|03:04:05.6785"
        + "|23:59:59.9995|03:04:05.x|03:04.5|03:04:05+01|03:04:05-01:30|3+1:30|25:00| 3 : 4 |03:04:|86399999")
        .split("\\|", -1);

    static final int CALENDAR_DAYS = 2_400_000;

    static Random random;

    public static void main(String[] args) {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        random = new Random(Long.parseLong(args[0]));
        PrintWriter out = new PrintWriter(new BufferedOutputStream(System.out));
        for (String fromName : TYPES) {
            for (String toName : TYPES) {
                DataType from = DataTypeJsonParser.parseAtomicTypeSQLString(fromName);
                DataType to = DataTypeJsonParser.parseAtomicTypeSQLString(toName);
                if (from.equals(to) || from instanceof TimeType && to instanceof TimeType) continue;
                @SuppressWarnings("unchecked")
                CastExecutor<Object, Object> cast = (CastExecutor<Object, Object>) CastExecutors.resolve(from, to);
                out.println("=" + fromName + "=" + toName + "\t" + (cast == null ? "refused" : "exists"));
                if (cast == null) continue;
                List<Object> values = edges(from);
                for (int i = Integer.parseInt(args[1]); i > 0; i--) values.add(draw(from));
                for (Object value : values) {
                    if (to instanceof DateType && value instanceof Timestamp time && isBeforeCalendar(time)) continue;
                    out.println(show(from, value, 3) + "\t" + attempt(() -> answer(from, to, cast, value)));
                }
            }
        }
        out.flush();
    }

    /** Java's day numbers go wrong before 4800 BC. */
    static boolean isBeforeCalendar(Timestamp time) {
        return time.getMillisecond() / 86_400_000 < -CALENDAR_DAYS;
    }

    static String attempt(Supplier<String> answer) {
        try {
            return answer.get();
        } catch (RuntimeException e) {
            return "error";
        }
    }

    /** It is an error where Java's result is one that Arrow cannot hold, or where its seconds wrap. */
    static String answer(DataType from, DataType to, CastExecutor<Object, Object> cast, Object value) {
        Object result = cast.cast(value);
        if (result instanceof Timestamp && value instanceof Long seconds) Math.multiplyExact(seconds, 1000);
        if (result instanceof Timestamp && value.toString().matches("-?\\d+") && DataTypeChecks.getPrecision(to) == 0) {
            Math.multiplyExact(Long.parseLong(value.toString()), 1000);
        }
        if (to instanceof TimeType) Objects.checkIndex((int) result, 86_400_000);
        return result == null ? "null" : show(to, result, 0);
    }

    static int unitDigits(DataType type, int fewest) {
        return Math.max(fewest, (DataTypeChecks.getPrecision(type) + 2) / 3 * 3);
    }

    static String show(DataType type, Object value, int fewestDigits) {
        if (value instanceof Boolean truth) return truth ? "1" : "0";
        if (value instanceof Float || value instanceof Double) {
            return Long.toHexString(Double.doubleToLongBits(((Number) value).doubleValue()));
        }
        if (value instanceof Decimal decimal) return decimal.toBigDecimal().unscaledValue().toString();
        if (value instanceof Timestamp time) {
            BigDecimal seconds = BigDecimal.valueOf(time.getMillisecond(), 3).add(BigDecimal.valueOf(time.getNanoOfMillisecond(), 9));
            return "" + seconds.setScale(unitDigits(type, fewestDigits), RoundingMode.FLOOR).unscaledValue().longValueExact();
        }
        if (value instanceof Number) return value.toString();
        StringBuilder text = new StringBuilder("'");
        for (byte b : value instanceof BinaryString string ? string.toBytes() : (byte[]) value) {
            text.append(b >= ' ' && b < 127 && b != '%' ? "" + (char) b : String.format("%%%02x", b));
        }
        return text + "'";
    }

    static List<Object> edges(DataType type) {
        List<Object> values = new ArrayList<>();
        if (type.is(DataTypeFamily.APPROXIMATE_NUMERIC)) {
            for (double real : REALS) values.add(ofReal(type, real));
        } else if (type.equals(DataTypes.STRING())) {
            for (String text : TEXTS) values.add(BinaryString.fromString(text));
        } else {
            for (long integer : INTEGERS) values.add(ofInteger(type, BigInteger.valueOf(integer)));
        }
        return values;
    }

    static Object ofReal(DataType type, double real) {
        return type instanceof FloatType ? (Object) (float) real : (Object) real;
    }

    static Object ofInteger(DataType type, BigInteger number) {
        long integer = number.longValue();
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> integer % 2 != 0;
            case TINYINT -> (byte) integer;
            case SMALLINT -> (short) integer;
            case INTEGER -> (int) integer;
            case BIGINT -> integer;
            case DATE -> (int) (integer % CALENDAR_DAYS);
            case TIME_WITHOUT_TIME_ZONE -> Math.floorMod(integer, 86_400_000);
            case DECIMAL -> {
                DecimalType decimal = (DecimalType) type;
                BigInteger unscaled = number.remainder(BigInteger.TEN.pow(decimal.getPrecision()));
                yield Decimal.fromBigDecimal(new BigDecimal(unscaled, decimal.getScale()), decimal.getPrecision(), decimal.getScale());
            }
            case CHAR, VARCHAR -> BinaryString.fromString(number.toString());
            case BINARY, VARBINARY -> number.toByteArray();
            default -> switch (unitDigits(type, 3)) {
                case 3 -> Timestamp.fromEpochMillis(integer % 1_000_000_000_000_000L);
                case 6 -> Timestamp.fromMicros(integer);
                default -> Timestamp.fromEpochMillis(Math.floorDiv(integer, 1_000_000), Math.floorMod(integer, 1_000_000));
            };
        };
    }

    static double drawReal() {
        return switch (random.nextInt(5)) {
            case 0 -> Double.longBitsToDouble(random.nextLong());
            case 1 -> Float.intBitsToFloat(random.nextInt());
            case 2 -> Math.scalb(random.nextInt(1 << random.nextInt(20)) + 1.0, random.nextInt(200) - 100);
            case 3 -> Double.parseDouble(random.nextInt(2000) - 1000 + "e" + (random.nextInt(60) - 30));
            default -> random.nextGaussian() * Math.pow(10, random.nextInt(24) - 4);
        };
    }

    /** A sound spelling with one character changed, dropped or added. */
    static String drawText() {
        StringBuilder text = new StringBuilder(random.nextInt(4) == 0 ? "" + drawReal() : TEXTS[random.nextInt(TEXTS.length)]);
        int at = random.nextInt(text.length() + 1);
        String characters = "0123456789012345 .-+:eT";
        if (at < text.length() && random.nextBoolean()) text.deleteCharAt(at);
        if (random.nextBoolean()) text.insert(at, characters.charAt(random.nextInt(characters.length())));
        return text.toString();
    }

    static Object draw(DataType type) {
        if (type.is(DataTypeFamily.APPROXIMATE_NUMERIC)) return ofReal(type, drawReal());
        if (type.is(DataTypeFamily.CHARACTER_STRING)) return BinaryString.fromString(drawText());
        BigInteger magnitude = new BigInteger(1 + random.nextInt(type instanceof DecimalType ? 127 : 63), random);
        return ofInteger(type, random.nextBoolean() ? magnitude : magnitude.negate());
    }
}
