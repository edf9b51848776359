package io.weft.remote.bridge;

import io.weft.remote.codec.Bindings;
import io.weft.remote.codec.Codec;
import io.weft.remote.codec.Codecs;
import io.weft.remote.codec.Input;
import io.weft.remote.codec.Output;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A body with named values, each of a type that may stand for {@code Object} in a remote call. As thread-safe as those.
 *
 * <pre>
 * a list of two values: the body, and the map of headers
 * </pre>
 *
 * @param body any such value, or null
 * @param headers those that cannot travel are left out
 */
public record Envelope(@Nullable Object body, Map<String, Object> headers) {
    /** The most bytes of a body and its headers. */
    public static final int MOST_BYTES = Output.MOST_BYTES;

    private static final Codec ANY = new Codecs(new Bindings()).of(Object.class);

    public static boolean canTravel(@Nullable Object value) {
        try {
            ANY.write(new Output(), value);
            return true;
        } catch (IllegalArgumentException unfit) {
            return false;
        }
    }

    /** Throws {@code IllegalArgumentException} if the body cannot travel, or all is past the limits of a call */
    public byte[] toBytes() {
        Map<String, Object> fit = new LinkedHashMap<>(headers);
        fit.values().removeIf(value -> !canTravel(value));
        var out = new Output();
        ANY.write(out, Arrays.asList(body, fit));
        return out.toBytes();
    }

    /** Throws {@code IllegalArgumentException} if the bytes are malformed */
    public static Envelope read(byte[] bytes) {
        var in = new Input(bytes);
        if (!(ANY.read(in) instanceof List<?> parts && parts.size() == 2 && parts.get(1) instanceof Map<?, ?> sent)) {
            throw new IllegalArgumentException("the message is no body with headers");
        }
        in.requireEnd();
        Map<String, Object> headers = new LinkedHashMap<>();
        sent.forEach((name, value) -> headers.put(String.valueOf(name), value));
        return new Envelope(parts.get(0), headers);
    }
}
