package io.weft.remote.codec;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The codecs of types that hold values of other types. Thread-safe. */
final class Containers {
    private Containers() {}

    /** One of several types: its index as two bytes, then the value. */
    static Codec choice(Class<?> type, List<Class<?>> types, List<Codec> codecs) {
        return new Plain<>(
                Object.class,
                (out, value) -> {
                    int index = 0;
                    while (index < types.size() && !types.get(index).isInstance(value)) {
                        index++;
                    }
                    if (index == types.size()) {
                        throw Structures.undeclared(type, value);
                    }
                    out.room(2).putChar((char) index);
                    codecs.get(index).write(out, value);
                },
                in -> {
                    int index = in.next(2).getChar();
                    Object value = index < codecs.size() ? codecs.get(index).read(in) : null;
                    if (value == null) {
                        throw new IllegalArgumentException(type.getName() + " has no such variant as " + index);
                    }
                    return value;
                });
    }

    static Codec optional(Codec item) {
        return new Plain<>(
                Optional.class,
                (out, value) -> item.write(out, ((Optional<?>) value).orElse(null)),
                in -> Optional.ofNullable(item.read(in)));
    }

    static Codec array(Class<?> itemType, Codec item) {
        return new Plain<>(
                Object.class,
                (out, array) -> {
                    out.budget.items(Array.getLength(array));
                    out.room(4).putInt(Array.getLength(array));
                    for (int i = 0; i < Array.getLength(array); i++) {
                        item.write(out, Array.get(array, i));
                    }
                },
                in -> {
                    // Sized by what has arrived, since nested counts could otherwise claim the same bytes many times.
                    List<@Nullable Object> items = readInto(new ArrayList<>(), in, item);
                    Object array = Array.newInstance(itemType, items.size());
                    for (int i = 0; i < items.size(); i++) {
                        Array.set(array, i, items.get(i));
                    }
                    return array;
                });
    }

    static Codec collection(Supplier<Collection<@Nullable Object>> empty, Codec item) {
        return new Plain<>(
                Collection.class,
                (out, collection) -> {
                    Object[] items = collection.toArray();
                    out.budget.items(items.length);
                    out.room(4).putInt(items.length);
                    for (Object one : items) {
                        item.write(out, one);
                    }
                },
                in -> readInto(empty.get(), in, item));
    }

    private static <C extends Collection<@Nullable Object>> C readInto(C items, Input in, Codec item) {
        int count = in.count(1);
        in.budget.items(count);
        Keys keys = items instanceof Set ? new Keys(in, item) : null;
        for (int i = 0; i < count; i++) {
            items.add(keys != null ? keys.next() : item.read(in));
        }
        return items;
    }

    static Codec map(Supplier<Map<@Nullable Object, @Nullable Object>> empty, Codec key, Codec value) {
        return new Plain<>(
                Map.class,
                (out, map) -> {
                    List<Map.Entry<?, ?>> entries = new ArrayList<>(((Map<?, ?>) map).entrySet());
                    out.budget.items(entries.size());
                    out.room(4).putInt(entries.size());
                    for (Map.Entry<?, ?> entry : entries) {
                        key.write(out, entry.getKey());
                        value.write(out, entry.getValue());
                    }
                },
                in -> {
                    var map = empty.get();
                    int count = in.count(2);
                    in.budget.items(count);
                    var keys = new Keys(in, key);
                    for (int i = 0; i < count; i++) {
                        map.put(keys.next(), value.read(in));
                    }
                    return map;
                });
    }
}
