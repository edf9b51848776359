package io.weft.tools.support;

import io.weft.api.Route;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Puts values into words for people. Thread-safe. */
public final class Text {
    private static final Pattern SIZE = Pattern.compile("([0-9]{1,10})\\s*(?:([kmg])i?)?b?");

    private Text() {}

    /** Formats alike in every locale. */
    @SuppressWarnings("AnnotateFormatMethod") // That annotation would be a dependency.
    public static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }

    /** Makes a peer's text safe for a terminal. */
    public static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }

    /** A size in decimal units, as rates are. */
    public static String bytes(long count) {
        if (count < 1_000_000) {
            return format("%,d B", count);
        }
        return count < 1_000_000_000 ? format("%.1f MB", count / 1e6) : format("%.2f GB", count / 1e9);
    }

    public static double megabytesPerSecond(long bytes, long nanos) {
        return bytes * 1e3 / Math.max(1, nanos);
    }

    /** Reads a size such as {@code 8}, {@code 64k} or {@code 1 MiB}. */
    public static int parseSize(String text) {
        var parts = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("write a size such as 8, 64k or 1MiB");
        }
        long unit = parts.group(2) == null ? 1 : 1L << (10 * ("kmg".indexOf(parts.group(2)) + 1));
        long count = Long.parseLong(parts.group(1));
        if (count > Integer.MAX_VALUE / unit) {
            throw new IllegalArgumentException("a size is less than 2 GiB");
        }
        return (int) (count * unit);
    }

    /** The cause of a failure. The JDK gives some file errors no more than a path as their message. */
    public static String explain(Throwable failure) {
        if (failure instanceof NoSuchFileException missing) {
            return missing.getFile() + ": no such file or folder";
        }
        if (failure instanceof AccessDeniedException denied) {
            return denied.getFile() + ": permission denied";
        }
        if (failure instanceof InterruptedException || failure instanceof ClosedByInterruptException) {
            return "interrupted";
        }
        return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    }

    /** A route's rail and version. */
    public static String rail(@Nullable Route route) {
        return route == null ? "no rail" : route.provider() + " " + route.version();
    }
}
