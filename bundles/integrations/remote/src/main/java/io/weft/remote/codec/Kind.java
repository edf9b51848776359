package io.weft.remote.codec;

import org.jspecify.annotations.Nullable;

/**
 * What a value is, on the wire. Each value says so itself, so a reader can skip one that it does not know, and name one
 * that it did not expect. Immutable.
 *
 * <pre>
 * fixed       u8 code | so many bytes
 * sized       u8 code | u32 length | so many bytes
 * list, set   u8 code | u32 count | values, as has String[]
 * map         u8 code | u32 count | key, value, key, value...
 * optional    u8 code | value
 * structure   u8 code | layout (see Layout) | a value for each of its fields
 * </pre>
 */
public enum Kind {
    NULL(0, "null", 0),
    BOOLEAN(1, "boolean", 1),
    BYTE(2, "byte", 1),
    SHORT(3, "short", 2),
    CHAR(4, "char", 2),
    INT(5, "int", 4),
    LONG(6, "long", 8),
    FLOAT(7, "float", 4),
    DOUBLE(8, "double", 8),
    DATE(9, "Date", 8),
    UNIQUE_ID(10, "UUID", 16),
    INSTANT(11, "Instant", 12),
    DURATION(12, "Duration", 12),
    LOCAL_DATE(13, "LocalDate", 8),
    INPUT_STREAM(14, "InputStream", 8),
    PUBLISHER(15, "Publisher", 8),
    STRING(32, "String"),
    BIG_INTEGER(33, "BigInteger"),
    BIG_DECIMAL(34, "BigDecimal"),
    RESOURCE_ID(35, "URI"),
    VERSION(36, "Version"),
    PERIOD(37, "Period"),
    LOCAL_TIME(38, "LocalTime"),
    LOCAL_DATE_TIME(39, "LocalDateTime"),
    OFFSET_DATE_TIME(40, "OffsetDateTime"),
    ZONED_DATE_TIME(41, "ZonedDateTime"),
    BOOLEANS(64, "boolean[]"),
    BYTES(65, "byte[]"),
    SHORTS(66, "short[]"),
    CHARS(67, "char[]"),
    INTS(68, "int[]"),
    LONGS(69, "long[]"),
    FLOATS(70, "float[]"),
    DOUBLES(71, "double[]"),
    LIST(96, "List"),
    SET(97, "Set"),
    MAP(98, "Map"),
    OPTIONAL(99, "Optional"),
    STRUCTURE(100, "a record, class or enum"),
    /** Only where {@code Object} is declared; any other array of objects is a list. */
    STRINGS(101, "String[]");

    private static final int NOT_FIXED = -1;
    private static final @Nullable Kind[] BY_CODE = new Kind[256];

    static {
        for (Kind kind : values()) {
            BY_CODE[kind.code] = kind;
        }
    }

    final byte code;
    private final String label;
    private final int size;

    Kind(int code, String label) {
        this(code, label, NOT_FIXED);
    }

    Kind(int code, String label, int size) {
        this.code = (byte) code;
        this.label = label;
        this.size = size;
    }

    static Kind of(byte code) {
        Kind kind = BY_CODE[code & 0xff];
        if (kind == null) {
            throw new IllegalArgumentException("no value is of the kind " + code);
        }
        return kind;
    }

    /** Whether a value of that kind may be read as one of this. */
    boolean takes(Kind sent) {
        return sent == this || ((this == LIST || this == SET) && (sent == LIST || sent == SET));
    }

    /** Passes over the rest of a value of this kind, and makes nothing of it. */
    void skip(Input in) {
        in.budget.enter();
        long parts = switch (this) {
            case LIST, SET, STRINGS -> in.count(1);
            case MAP -> 2L * in.count(2);
            case OPTIONAL -> 1;
            case STRUCTURE -> in.layout().size();
            default -> {
                in.slice(size == NOT_FIXED ? in.count(1) : size);
                yield 0;
            }
        };
        for (long i = 0; i < parts; i++) {
            in.skipValue();
        }
        in.budget.leave();
    }

    @Override
    public String toString() {
        return label;
    }
}
