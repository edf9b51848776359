package io.weft.provider.efa.rxr;

import static io.weft.provider.efa.rxr.Field.CAUSE;
import static io.weft.provider.efa.rxr.Field.CONNECTION;
import static io.weft.provider.efa.rxr.Field.CREDITS;
import static io.weft.provider.efa.rxr.Field.DATATYPE;
import static io.weft.provider.efa.rxr.Field.FEATURE_COUNT;
import static io.weft.provider.efa.rxr.Field.FIRST_WINDOW;
import static io.weft.provider.efa.rxr.Field.LENGTH;
import static io.weft.provider.efa.rxr.Field.MESSAGE_ID;
import static io.weft.provider.efa.rxr.Field.OPERATION;
import static io.weft.provider.efa.rxr.Field.PADDING;
import static io.weft.provider.efa.rxr.Field.RECEIVE_ID;
import static io.weft.provider.efa.rxr.Field.RUNT_LENGTH;
import static io.weft.provider.efa.rxr.Field.SEGMENT_LENGTH;
import static io.weft.provider.efa.rxr.Field.SEGMENT_OFFSET;
import static io.weft.provider.efa.rxr.Field.SEND_ID;
import static io.weft.provider.efa.rxr.Field.SOURCE_COUNT;
import static io.weft.provider.efa.rxr.Field.TARGET_COUNT;
import static io.weft.provider.efa.rxr.Field.WINDOW;

import io.weft.spi.Header;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The packets, each with its code and the fields that follow the first four bytes. RTM is a request to message, RTW to
 * write, RTR to read and RTA for an atomic; DC asks for a receipt. A tagged message has the next code.
 */
@SuppressWarnings("ImmutableEnumChecker") // The arrays of fields are never written.
enum PacketType {
    CTS(3, CONNECTION, SEND_ID, RECEIVE_ID, WINDOW),
    CTSDATA(4, RECEIVE_ID, SEGMENT_LENGTH, SEGMENT_OFFSET),
    READRSP(5, CONNECTION, RECEIVE_ID, SEND_ID, SEGMENT_LENGTH),
    EOR(7, SEND_ID, RECEIVE_ID, CONNECTION),
    ATOMRSP(8, CONNECTION, PADDING, RECEIVE_ID, SEGMENT_LENGTH),
    HANDSHAKE(9, FEATURE_COUNT),
    RECEIPT(10, SEND_ID, MESSAGE_ID, CONNECTION),
    READ_NACK(11, SEND_ID, RECEIVE_ID, CONNECTION),

    // Only between two Weft endpoints.
    CREDIT(56, CONNECTION, CREDITS),
    SEND_REFUSED(57, CONNECTION, SEND_ID, CAUSE),
    FETCH_REFUSED(58, CONNECTION, RECEIVE_ID, CAUSE),
    GOODBYE(59, CONNECTION),

    EAGER_RTM(64, MESSAGE_ID),
    MEDIUM_RTM(66, MESSAGE_ID, LENGTH, SEGMENT_OFFSET),
    LONGCTS_RTM(68, MESSAGE_ID, LENGTH, SEND_ID, CREDITS),
    EAGER_RTW(70, TARGET_COUNT),
    LONGCTS_RTW(71, TARGET_COUNT, LENGTH, SEND_ID, CREDITS),
    SHORT_RTR(72, TARGET_COUNT, LENGTH, RECEIVE_ID, FIRST_WINDOW),
    LONGCTS_RTR(73, TARGET_COUNT, LENGTH, RECEIVE_ID, FIRST_WINDOW),
    WRITE_RTA(74, MESSAGE_ID, TARGET_COUNT, DATATYPE, OPERATION, PADDING),
    FETCH_RTA(75, MESSAGE_ID, TARGET_COUNT, DATATYPE, OPERATION, RECEIVE_ID),
    COMPARE_RTA(76, MESSAGE_ID, TARGET_COUNT, DATATYPE, OPERATION, RECEIVE_ID),
    LONGREAD_RTM(128, MESSAGE_ID, LENGTH, SEND_ID, SOURCE_COUNT),
    LONGREAD_RTW(130, TARGET_COUNT, LENGTH, SEND_ID, SOURCE_COUNT),
    DC_EAGER_RTM(133, MESSAGE_ID, SEND_ID, PADDING),
    DC_MEDIUM_RTM(135, MESSAGE_ID, SEND_ID, PADDING, LENGTH, SEGMENT_OFFSET),
    DC_LONGCTS_RTM(137, MESSAGE_ID, LENGTH, SEND_ID, CREDITS),

    /** To C libfabric its message id is padding. Between Weft endpoints it puts the write in order. */
    DC_EAGER_RTW(139, TARGET_COUNT, SEND_ID, MESSAGE_ID),
    DC_LONGCTS_RTW(140, TARGET_COUNT, LENGTH, SEND_ID, CREDITS),
    DC_WRITE_RTA(141, MESSAGE_ID, TARGET_COUNT, DATATYPE, OPERATION, SEND_ID),
    RUNTREAD_RTM(145, MESSAGE_ID, LENGTH, SEND_ID, SOURCE_COUNT, SEGMENT_OFFSET, RUNT_LENGTH);

    static final List<PacketType> ALL = List.of(values());

    private static final int FIRST_REQUEST = 64;
    private static final @Nullable PacketType[] BY_CODE = new PacketType[256];

    static {
        for (PacketType type : ALL) {
            BY_CODE[type.code] = type;
            BY_CODE[type.code + (type.isMessage() ? 1 : 0)] = type;
        }
    }

    final int code;
    final Field[] fields;
    final int fieldBytes;
    final boolean isRequest;
    final boolean wantsReceipt = name().startsWith("DC_");

    /** For a request, its kind of {@link Header}. */
    final int kind = switch (name().substring(name().lastIndexOf('_') + 1)) {
        case "RTW" -> Header.WRITE;
        case "RTR" -> Header.READ;
        case "RTA" -> Header.ATOMIC;
        default -> Header.MESSAGE;
    };

    private final int fieldSet;

    PacketType(int code, Field... fields) {
        this.code = code;
        this.fields = fields;
        fieldBytes = Stream.of(fields).mapToInt(field -> field.size).sum();
        fieldSet = Stream.of(fields).mapToInt(field -> 1 << field.ordinal()).reduce(0, (a, b) -> a | b);
        isRequest = code >= FIRST_REQUEST;
    }

    static @Nullable PacketType of(int code) {
        return BY_CODE[code];
    }

    boolean has(Field field) {
        return (fieldSet & 1 << field.ordinal()) != 0;
    }

    boolean isMessage() {
        return isRequest && kind == Header.MESSAGE;
    }

    /** Whether one request is several packets of this type. */
    boolean isSegmented() {
        return isRequest && has(SEGMENT_OFFSET);
    }
}
