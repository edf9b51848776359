package io.weft.tools.transfer;

import io.weft.tools.support.Json;
import io.weft.tools.support.Text;
import java.nio.file.Path;

/**
 * The result of {@code send} or {@code receive}. Immutable.
 *
 * @param file the file, as this side names it
 * @param carrier the provider, and its rail
 * @param receipt what arrived
 * @param nanos how long it took
 */
record TransferReport(Path file, String carrier, Receipt receipt, long nanos) {
    Json toJson() {
        return new Json()
                .put("file", file)
                .put("bytes", receipt.bytes())
                .put("sha256", receipt.sha256Received())
                .put("provider", carrier)
                .put("mb_per_s", rate(), 1);
    }

    String toText(String verb) {
        return Text.format(
                "%s %s: %s at %,.0f MB/s on %s%nSHA-256 %s",
                verb,
                Text.printable(file.toString()),
                Text.bytes(receipt.bytes()),
                rate(),
                carrier,
                receipt.sha256Received());
    }

    private double rate() {
        return Text.megabytesPerSecond(receipt.bytes(), nanos);
    }
}
