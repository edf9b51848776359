package io.weft.remote.codec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.osgi.framework.Version;

/** The codecs of the types that have no parts. Constants only. */
final class Scalars {
    /** The order is part of the wire format: add at the end. */
    static final List<Plain<?>> ALL = List.of(
            new Plain<>(String.class, Output::text, Input::text),
            new Plain<>(byte[].class, Output::bytes, Input::bytes),
            new Plain<>(
                    Boolean.class,
                    (out, value) -> out.room(1).put((byte) (value ? 1 : 0)),
                    in -> in.next(1).get() != 0),
            new Plain<>(
                    Byte.class,
                    (out, value) -> out.room(1).put(value),
                    in -> in.next(1).get()),
            new Plain<>(
                    Short.class,
                    (out, value) -> out.room(2).putShort(value),
                    in -> in.next(2).getShort()),
            new Plain<>(
                    Character.class,
                    (out, value) -> out.room(2).putChar(value),
                    in -> in.next(2).getChar()),
            new Plain<>(
                    Integer.class,
                    (out, value) -> out.room(4).putInt(value),
                    in -> in.next(4).getInt()),
            new Plain<>(
                    Long.class,
                    (out, value) -> out.room(8).putLong(value),
                    in -> in.next(8).getLong()),
            new Plain<>(
                    Float.class,
                    (out, value) -> out.room(4).putFloat(value),
                    in -> in.next(4).getFloat()),
            new Plain<>(
                    Double.class,
                    (out, value) -> out.room(8).putDouble(value),
                    in -> in.next(8).getDouble()),
            new Plain<>(
                    BigInteger.class, (out, value) -> out.bytes(value.toByteArray()), in -> new BigInteger(in.bytes())),
            new Plain<>(
                    BigDecimal.class,
                    Scalars::writeDecimal,
                    in -> new BigDecimal(new BigInteger(in.bytes()), in.next(4).getInt())),
            new Plain<>(
                    Date.class,
                    Scalars::writeDate,
                    in -> Date.from(Instant.ofEpochMilli(in.next(8).getLong()))),
            asText(UUID.class, UUID::fromString),
            asText(URI.class, URI::create),
            asText(Version.class, Version::parseVersion),
            asText(Instant.class, Instant::parse),
            asText(Duration.class, Duration::parse),
            asText(Period.class, Period::parse),
            asText(LocalDate.class, LocalDate::parse),
            asText(LocalTime.class, LocalTime::parse),
            asText(LocalDateTime.class, LocalDateTime::parse),
            asText(OffsetDateTime.class, OffsetDateTime::parse),
            asText(ZonedDateTime.class, ZonedDateTime::parse));

    private Scalars() {}

    private static <T> Plain<T> asText(Class<T> type, Function<String, Object> parser) {
        return new Plain<>(type, (out, value) -> out.text(value.toString()), in -> {
            try {
                return parser.apply(in.text());
            } catch (DateTimeException | ArithmeticException malformed) {
                throw new IllegalArgumentException("that is no " + type.getName(), malformed);
            }
        });
    }

    private static void writeDecimal(Output out, BigDecimal value) {
        out.bytes(value.unscaledValue().toByteArray());
        out.room(4).putInt(value.scale());
    }

    private static void writeDate(Output out, Date value) {
        Structures.requireExactly(Date.class, value);
        out.room(8).putLong(value.toInstant().toEpochMilli());
    }
}
