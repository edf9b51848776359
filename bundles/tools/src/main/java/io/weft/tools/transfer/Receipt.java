package io.weft.tools.transfer;

import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.Note;
import io.weft.tools.support.Text;

/**
 * What the receiver saw. Of several passes, the checksums are those of the first that differ, or else of the last.
 * Immutable.
 *
 * @param bytes the length of that pass
 * @param sha256Sent the sender's checksum
 * @param sha256Received the checksum of what arrived
 * @param passes how many times the file arrived
 * @param lost messages that never arrived
 * @param duplicated messages that arrived again
 * @param reordered messages that arrived after a later one
 * @param maxPauseNs the longest time between two messages
 */
public record Receipt(
        long bytes,
        String sha256Sent,
        String sha256Received,
        long passes,
        long lost,
        long duplicated,
        long reordered,
        long maxPauseNs) {
    public boolean intact() {
        return sha256Sent.equals(sha256Received) && lost + duplicated + reordered == 0;
    }

    public void requireIntact() {
        if (!intact()) {
            throw new CommandFailure(Text.format(
                    "the file arrived damaged: SHA-256 %s was sent and %s received;"
                            + " %d messages lost, %d duplicated, %d reordered",
                    sha256Sent, sha256Received, lost, duplicated, reordered));
        }
    }

    static Receipt from(Note note) {
        return new Receipt(
                note.number("bytes"),
                Text.printable(note.text("sent")),
                Text.printable(note.text("received")),
                note.number("passes"),
                note.number("lost"),
                note.number("duplicated"),
                note.number("reordered"),
                note.number("pause"));
    }

    Note toNote() {
        return new Note()
                .with("bytes", bytes)
                .with("sent", sha256Sent)
                .with("received", sha256Received)
                .with("passes", passes)
                .with("lost", lost)
                .with("duplicated", duplicated)
                .with("reordered", reordered)
                .with("pause", maxPauseNs);
    }
}
