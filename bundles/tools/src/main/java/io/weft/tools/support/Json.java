package io.weft.tools.support;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Collection;
import java.util.HexFormat;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A JSON object that prints as one line of ASCII, with its keys in order. Not thread-safe. */
public final class Json {
    private final StringJoiner members = new StringJoiner(",", "{", "}");

    /** Adds null, a string, a whole number, a {@link BigDecimal}, a boolean, an object, or a collection of these. */
    public Json put(String key, @Nullable Object value) {
        members.add(quote(key) + ":" + render(value));
        return this;
    }

    /** Adds a number, rounded to so many decimals. */
    public Json put(String key, double value, int decimals) {
        return put(key, BigDecimal.valueOf(value).setScale(decimals, RoundingMode.HALF_UP));
    }

    private static String render(@Nullable Object value) {
        if (value instanceof BigDecimal number) {
            return number.stripTrailingZeros().toPlainString();
        }
        if (value instanceof Collection<?> items) {
            return items.stream().map(Json::render).collect(Collectors.joining(",", "[", "]"));
        }
        boolean bare = value == null || value instanceof Number || value instanceof Boolean || value instanceof Json;
        return bare ? String.valueOf(value) : quote(String.valueOf(value));
    }

    private static String quote(String text) {
        var quoted = new StringBuilder("\"");
        for (int i = 0; i < text.length(); i++) {
            char letter = text.charAt(i);
            if (letter == '"' || letter == '\\') {
                quoted.append('\\').append(letter);
            } else if (letter < ' ' || letter > '~') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits(letter));
            } else {
                quoted.append(letter);
            }
        }
        return quoted.append('"').toString();
    }

    @Override
    public String toString() {
        return members.toString();
    }
}
