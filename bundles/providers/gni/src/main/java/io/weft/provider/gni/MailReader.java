package io.weft.provider.gni;

import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.support.HeaderCodec;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads the frames that a {@link Mail} sent, trusting nothing in them, and presents them. */
final class MailReader {
    /** Takes frames, as an {@link Exchange} does. */
    interface Sink {
        boolean deliver(Header frame, ByteBuffer source, int offset);

        @Nullable
        Inbound begin(Header frame);
    }

    private static final int MESSAGES_PER_POLL = 128;
    private static final byte ANY_TAG = -1;
    private static final int NONE = -1;

    /** Whether the sink said "later", or the channel has closed. */
    boolean paused;
    /** Whether the last poll found the mailbox empty. */
    boolean empty;

    private final Mail mail;
    private final Scratch out;
    private final Sink sink;
    private final ByteBuffer mailbox;
    private final int messageSize;
    private final Header header = new Header();

    // Of the message that has been taken and not released.
    private int at = NONE;
    private byte tag;

    // Of the frame whose pieces are arriving: it goes straight to its target, or is put together first.
    private int received;
    private int expected;
    private @Nullable Inbound target;
    private ByteBuffer whole = ByteBuffer.allocate(0);

    MailReader(Mail mail, Scratch out, Sink sink) {
        this.mail = mail;
        this.out = out;
        this.sink = sink;
        mailbox = mail.own.bytes;
        messageSize = mail.own.attributes.messageSize();
    }

    int poll() {
        empty = false;
        int count = 0;
        for (; count < MESSAGES_PER_POLL && !paused && (at != NONE || take()); count++) {
            if (!(received < expected ? readPiece() : readFrame())) {
                paused = true;
                break;
            }
            at = NONE;
            Ugni.GNI_SmsgRelease(mail.ep);
        }
        return count;
    }

    private boolean take() {
        out.bytes.put(Long.BYTES, ANY_TAG);
        int status = Ugni.GNI_SmsgGetNextWTag(mail.ep, out.address, out.address + Long.BYTES);
        empty = status == Ugni.NOT_DONE;
        if (!empty) {
            long offset = out.bytes.getLong(0) - mail.own.attributes.address();
            Protocol.require(
                    status == Ugni.SUCCESS && offset >= 0 && offset < mailbox.capacity(), "its mail is malformed");
            at = (int) offset;
            tag = out.bytes.get(Long.BYTES);
        }
        return !empty;
    }

    private int available() {
        return Math.min(messageSize, mailbox.capacity() - at);
    }

    private boolean readFrame() {
        Protocol.require(tag == Mail.FRAME, "a message is out of place");
        int size = HeaderCodec.read(mailbox, at, available(), header);
        int length = header.length;
        int bytes = Math.min(length, messageSize - size);
        Protocol.require(size + bytes <= available(), "a message runs past its mailbox");
        if (bytes == length) {
            return sink.deliver(header, mailbox, at + size);
        }
        if (header.kind == Header.MESSAGE || header.kind == Header.ATOMIC) {
            Protocol.require(length <= Tuning.LONGEST_EAGER, "an eager message is too long");
            whole = whole.capacity() >= length ? whole : ByteBuffer.allocate(Integer.highestOneBit(length - 1) << 1);
        } else if ((target = sink.begin(header)) == null) {
            return false;
        }
        expected = length;
        copy(0, at + size, bytes);
        received = bytes;
        return true;
    }

    private boolean readPiece() {
        int bytes = Math.min(expected - received, messageSize);
        Protocol.require(tag == Mail.PIECE && bytes <= available(), "a piece is out of place");
        copy(received, at, bytes);
        Inbound arriving = target;
        boolean last = received + bytes == expected;
        if (last && arriving == null && !sink.deliver(header, whole, 0)) {
            return false;
        }
        received += bytes;
        if (last && arriving != null) {
            target = null;
            arriving.complete();
        }
        return true;
    }

    private void copy(int position, int from, int bytes) {
        if (target != null) {
            target.bytes.copyFrom(position, mailbox, from, bytes);
        } else {
            whole.put(position, mailbox, from, bytes);
        }
    }
}
