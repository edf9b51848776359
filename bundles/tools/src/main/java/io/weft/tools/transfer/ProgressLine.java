package io.weft.tools.transfer;

import io.weft.tools.support.Text;
import java.io.PrintWriter;
import java.util.function.LongConsumer;

/** One line that is redrawn as a file moves, if standard error is a terminal. Not thread-safe. */
final class ProgressLine implements LongConsumer, AutoCloseable {
    private static final long REDRAW_NS = 100_000_000;
    private static final String ERASE = "\r\u001b[K";

    private final PrintWriter err;
    private final long size;
    private final boolean visible = "true".equals(System.getProperty("io.weft.terminal"));
    private final long startNs = System.nanoTime();
    private long drawnNs = startNs - REDRAW_NS;

    ProgressLine(PrintWriter err, long size) {
        this.err = err;
        this.size = size;
    }

    @Override
    public void accept(long done) {
        long now = System.nanoTime();
        if (visible && now - drawnNs >= REDRAW_NS) {
            drawnNs = now;
            draw(Text.format(
                    "%3.0f%%  %s of %s  %,.0f MB/s",
                    100.0 * done / size,
                    Text.bytes(done),
                    Text.bytes(size),
                    Text.megabytesPerSecond(done, now - startNs)));
        }
    }

    private void draw(String text) {
        err.print(ERASE + text);
        err.flush();
    }

    @Override
    public void close() {
        if (visible) {
            draw("");
        }
    }
}
