package io.weft.remote.codec;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The codecs of types that hold values of other types. Thread-safe. */
final class Containers {
    private Containers() {}

    static Codec optional(Codec item) {
        return new Plain<>(
                Kind.OPTIONAL,
                Optional.class,
                (out, value) -> item.write(out, ((Optional<?>) value).orElse(null)),
                in -> Optional.ofNullable(item.read(in)),
                Optional::empty);
    }

    static Codec array(Kind kind, Class<?> itemType, Codec item) {
        return new Plain<>(
                kind,
                Object[].class,
                (out, array) -> writeAll(out, array, item),
                // Sized by what has arrived, since nested counts could otherwise claim the same bytes many times.
                in -> readInto(new ArrayList<>(), in, item)
                        .toArray(size -> (Object[]) Array.newInstance(itemType, size)),
                () -> Array.newInstance(itemType, 0));
    }

    static Codec collection(Supplier<Collection<@Nullable Object>> empty, Codec item) {
        return new Plain<>(
                empty.get() instanceof Set ? Kind.SET : Kind.LIST,
                Iterable.class,
                (out, items) -> writeAll(
                        out, items instanceof Collection<?> all ? all.toArray() : drain(items.iterator()), item),
                in -> readInto(empty.get(), in, item),
                empty::get);
    }

    /** So that a service's interface may extend {@link Iterable}. */
    static Codec iterator(Codec item) {
        return new Plain<>(
                Kind.LIST,
                Iterator.class,
                (out, items) -> writeAll(out, drain(items), item),
                in -> readInto(new ArrayList<>(), in, item).iterator());
    }

    /** Stops just past the limit, since it may have no end. */
    private static @Nullable Object[] drain(Iterator<?> iterator) {
        List<@Nullable Object> items = new ArrayList<>();
        while (items.size() <= Budget.MOST_VALUES && iterator.hasNext()) {
            items.add(iterator.next());
        }
        return items.toArray();
    }

    private static void writeAll(Output out, @Nullable Object[] items, Codec item) {
        out.budget.items(items.length);
        out.room(4).putInt(items.length);
        for (Object one : items) {
            item.write(out, one);
        }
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
                Kind.MAP,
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
                },
                empty::get);
    }
}
