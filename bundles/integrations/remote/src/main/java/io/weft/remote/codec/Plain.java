package io.weft.remote.codec;

import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A codec made of two functions, which see no null: a value is a byte, 0 for null or 1, and then what they write.
 * Thread-safe.
 */
record Plain<T>(Class<T> type, BiConsumer<Output, T> writer, Function<Input, Object> reader) implements Codec {
    @Override
    public void write(Output out, @Nullable Object value) {
        out.room(1).put((byte) (value == null ? 0 : 1));
        if (value == null) {
            return;
        }
        if (!type.isInstance(value)) {
            throw new IllegalArgumentException("a " + value.getClass().getName() + " is no " + type.getName());
        }
        out.budget.enter();
        writer.accept(out, type.cast(value));
        out.budget.leave();
    }

    @Override
    public @Nullable Object read(Input in) {
        if (in.next(1).get() == 0) {
            return null;
        }
        in.budget.enter();
        Object value = reader.apply(in);
        in.budget.leave();
        return value;
    }
}
