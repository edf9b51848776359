package io.weft.remote.codec;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A message from a peer, which nothing is trusted in. Not thread-safe. */
public final class Input {
    final Budget budget = new Budget();
    private final List<byte[]> parts;
    private int nextPart;

    /** The bytes in the parts from {@link #nextPart}. */
    private int later;

    private ByteBuffer buffer;
    private List<Layout> layouts = List.of();

    public Input(byte[] bytes) {
        this(ByteBuffer.wrap(bytes));
    }

    /** Takes over the arrays, as {@link Output#toParts} cut them. */
    public Input(List<byte[]> parts) {
        this.parts = parts;
        buffer = ByteBuffer.wrap(parts.get(nextPart++));
        for (int i = nextPart; i < parts.size(); i++) {
            later += parts.get(i).length;
        }
    }

    /** Takes over a buffer that has an array. */
    Input(ByteBuffer buffer) {
        this.buffer = buffer;
        parts = List.of();
    }

    /** The buffer, which has at least so many more bytes. */
    public ByteBuffer next(int bytes) {
        if (bytes > buffer.remaining()) {
            enterNextPart(bytes);
        }
        return buffer;
    }

    private void enterNextPart(int bytes) {
        if (!nextPartHas(bytes)) {
            throw new IllegalArgumentException("the message ends too soon", new BufferUnderflowException());
        }
        buffer = ByteBuffer.wrap(takePart());
    }

    /** No value begins in one part and ends in another. */
    private boolean nextPartHas(int bytes) {
        return !buffer.hasRemaining() && nextPart < parts.size() && parts.get(nextPart).length >= bytes;
    }

    private byte[] takePart() {
        byte[] part = parts.get(nextPart++);
        later -= part.length;
        return part;
    }

    private int remaining() {
        return buffer.remaining() + later;
    }

    /** A number of items, for which the message is long enough. */
    public int count(int leastBytesEach) {
        int count = next(4).getInt();
        if (count < 0 || count > remaining() / leastBytesEach) {
            throw new IllegalArgumentException("the message is too short for " + count + " items");
        }
        return count;
    }

    /** Takes the start of a value of that kind, or else a null, for which it returns false. */
    public boolean begin(Kind declared) {
        byte code = next(1).get();
        if (code == Kind.NULL.code) {
            return false;
        } else if (code != declared.code && !declared.takes(Kind.of(code))) {
            throw mismatch(Kind.of(code), declared);
        }
        return true;
    }

    static IllegalArgumentException mismatch(Object sent, Object declared) {
        return new IllegalArgumentException("the peer sent " + sent + ", where " + declared + " is declared");
    }

    Kind peek() {
        return Kind.of(next(1).get(buffer.position()));
    }

    /** The type of the structure that comes next. */
    String peekType() {
        ByteBuffer from = next(1);
        int start = from.position();
        int part = nextPart;
        int known = layouts.size();
        begin(Kind.STRUCTURE);
        String type = layout().type();
        if (nextPart != part) {
            throw new IllegalArgumentException("the message is cut within the start of a structure");
        }
        from.position(start);
        if (layouts.size() > known) {
            layouts.remove(known);
        }
        return type;
    }

    void skipValue() {
        Kind.of(next(1).get()).skip(this);
    }

    Layout layout() {
        int number = next(2).getChar();
        if (number == Layout.NEW && layouts.size() < Layout.MOST_IN_A_MESSAGE) {
            if (layouts.isEmpty()) {
                layouts = new ArrayList<>();
            }
            number = layouts.size();
            layouts.add(new Layout(slice(count(1))));
        } else if (number >= layouts.size()) {
            throw new IllegalArgumentException("the message has too many types, or uses one that it does not describe");
        }
        return layouts.get(number);
    }

    /** Takes so many bytes. */
    ByteBuffer slice(int length) {
        ByteBuffer slice = next(length).slice(buffer.position(), length);
        buffer.position(buffer.position() + length);
        return slice;
    }

    public byte[] bytes() {
        int length = count(1);
        if (nextPartHas(length) && parts.get(nextPart).length == length) {
            return takePart();
        }
        int from = next(length).arrayOffset() + buffer.position();
        buffer.position(buffer.position() + length);
        return Arrays.copyOfRange(buffer.array(), from, from + length);
    }

    /** As {@link Output#text} wrote it. */
    public String text() {
        int length = count(1) - 1;
        byte width = length < 0 ? 0 : next(1 + length).get();
        if (width == 1) {
            int from = buffer.position();
            buffer.position(from + length);
            return new String(buffer.array(), buffer.arrayOffset() + from, length, StandardCharsets.ISO_8859_1);
        } else if (width != 2 || length % 2 != 0) {
            throw new IllegalArgumentException("a text is malformed");
        }
        return slice(length).asCharBuffer().toString();
    }

    public void requireEnd() {
        if (remaining() > 0) {
            throw new IllegalArgumentException("the message has " + remaining() + " bytes too many");
        }
    }
}
