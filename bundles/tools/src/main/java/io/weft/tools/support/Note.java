package io.weft.tools.support;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A small control message of named values. What a peer sent is checked as it is read. Not thread-safe.
 *
 * <pre>
 * | key: length u16, modified UTF-8 | value: the same | key | value | ...
 * </pre>
 */
public final class Note {
    static final int MAX_BYTES = 4096;

    private final Map<String, String> values = new LinkedHashMap<>();

    public Note with(String key, Object value) {
        values.put(key, value.toString());
        return this;
    }

    public boolean has(String key) {
        return values.containsKey(key);
    }

    public String text(String key) {
        String value = values.get(key);
        if (value == null) {
            throw new CommandFailure("the peer's message has no " + key);
        }
        return value;
    }

    public boolean flag(String key) {
        return Boolean.parseBoolean(text(key));
    }

    public long number(String key) {
        return number(key, Long.MIN_VALUE, Long.MAX_VALUE);
    }

    public long number(String key, long least, long most) {
        try {
            long value = Long.parseLong(text(key));
            if (value < least || value > most) {
                throw new CommandFailure("the peer's " + key + " is " + value + ", not " + least + " to " + most);
            }
            return value;
        } catch (NumberFormatException fault) {
            throw new CommandFailure("the peer's " + key + " is not a number", fault);
        }
    }

    public <E extends Enum<E>> E choice(String key, Class<E> type) {
        try {
            return Enum.valueOf(type, text(key));
        } catch (IllegalArgumentException fault) {
            throw new CommandFailure("the peer's " + key + " is unknown here", fault);
        }
    }

    byte[] encode() {
        var bytes = new ByteArrayOutputStream();
        try (var output = new DataOutputStream(bytes)) {
            for (Map.Entry<String, String> entry : values.entrySet()) {
                output.writeUTF(entry.getKey());
                output.writeUTF(entry.getValue());
            }
        } catch (IOException tooLong) {
            throw new UncheckedIOException(tooLong);
        }
        if (bytes.size() > MAX_BYTES) {
            throw new CommandFailure("a control message is limited to " + MAX_BYTES + " bytes");
        }
        return bytes.toByteArray();
    }

    static Note decode(byte[] bytes, int length) {
        var note = new Note();
        try (var input = new DataInputStream(new ByteArrayInputStream(bytes, 0, length))) {
            while (input.available() > 0) {
                note.with(input.readUTF(), input.readUTF());
            }
        } catch (IOException fault) {
            throw new CommandFailure("the peer's message is not from a weft command", fault);
        }
        return note;
    }
}
