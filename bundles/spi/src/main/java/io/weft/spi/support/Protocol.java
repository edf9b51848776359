package io.weft.spi.support;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.util.regex.Pattern;

/** Checks of what a peer sent. Stateless. */
public final class Protocol {
    private static final int LONGEST_TEXT = 300;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");

    private Protocol() {}

    /** Throws a {@code PROTOCOL} exception, on which the channel is dropped, unless the condition holds. */
    public static void require(boolean condition, String violation) {
        if (!condition) {
            throw violation(violation);
        }
    }

    public static WeftException violation(String what) {
        return new WeftException(ErrorCode.PROTOCOL, "the peer broke the protocol: " + what);
    }

    /** A peer's text, made safe for one line of a log or a terminal. */
    public static String printable(String text) {
        String head = text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text;
        return UNPRINTABLE.matcher(head).replaceAll("?");
    }
}
