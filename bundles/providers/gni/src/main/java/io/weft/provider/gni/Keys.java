package io.weft.provider.gni;

import io.weft.api.AuthorizationKey;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.api.gni.GniFabricOps;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The authorization keys that have limits of their own or open domains, and the fabric's values. Thread-safe. */
final class Keys implements GniFabricOps {
    private static final int MOST_KEYS = 4096;
    /** Stands for the default key, since no cookie is 0. */
    private static final int DEFAULT = 0;

    /** One key, which its domains share. Its limits do not change while it has any. */
    static final class Key {
        private final int cookie;
        private final Map<KeyLimit, Integer> own = new EnumMap<>(KeyLimit.class);
        private final Map<KeyLimit, Integer> effective = new EnumMap<>(KeyLimit.class);
        private int domains;
        private boolean scalable;

        private Key(int cookie) {
            this.cookie = cookie;
        }

        int limit(KeyLimit limit) {
            return Objects.requireNonNull(effective.get(limit));
        }
    }

    private final int[] values = {20, 192, 64, 30};
    private final Map<Integer, Key> byCookie = new HashMap<>();

    /** Throws {@code INVALID} unless the key has gni's form. */
    static int cookieOf(AuthorizationKey key) {
        ByteBuffer bytes = ByteBuffer.wrap(key.bytes()).order(ByteOrder.LITTLE_ENDIAN);
        if (bytes.capacity() != Long.BYTES || bytes.getInt(0) != 0 || bytes.getInt(Integer.BYTES) == DEFAULT) {
            throw new WeftException(
                    ErrorCode.INVALID,
                    "a gni authorization key is the type 0 and a cookie that is not 0; see GniFabricOps.key");
        }
        return bytes.getInt(Integer.BYTES);
    }

    private static int idOf(@Nullable AuthorizationKey key) {
        return key == null ? DEFAULT : cookieOf(key);
    }

    /** Starts a domain's use of a key, to be ended by {@link #leave}. */
    synchronized Key join(@Nullable AuthorizationKey authorization, boolean scalable) {
        Key key = byCookie.computeIfAbsent(idOf(authorization), Key::new);
        if (key.domains == 0) {
            key.scalable = scalable;
            for (KeyLimit limit : KeyLimit.values()) {
                key.effective.put(limit, get(authorization, limit));
            }
        } else if (key.scalable != scalable) {
            throw new WeftException(
                    ErrorCode.INVALID, "one authorization key cannot serve basic and scalable registration at once");
        }
        key.domains++;
        return key;
    }

    synchronized void leave(Key key) {
        if (--key.domains == 0 && key.own.isEmpty()) {
            byCookie.remove(key.cookie);
        }
    }

    @Override
    public synchronized int get(Value value) {
        return values[value.ordinal()];
    }

    @Override
    public synchronized int get(@Nullable AuthorizationKey authorization, KeyLimit limit) {
        int fallback = get(
                limit == KeyLimit.USER ? Value.DEFAULT_USER_REGISTRATION_LIMIT : Value.DEFAULT_PROV_REGISTRATION_LIMIT);
        Key key = byCookie.get(idOf(authorization));
        if (key == null) {
            return fallback;
        }
        return key.domains > 0 ? key.limit(limit) : key.own.getOrDefault(limit, fallback);
    }

    @Override
    public synchronized void set(Value value, int to) {
        boolean isLimit =
                value == Value.DEFAULT_USER_REGISTRATION_LIMIT || value == Value.DEFAULT_PROV_REGISTRATION_LIMIT;
        values[value.ordinal()] = within(value, to, isLimit ? MAX_KEY_LIMIT : Integer.MAX_VALUE);
    }

    @Override
    public synchronized void set(@Nullable AuthorizationKey authorization, KeyLimit limit, int to) {
        int id = idOf(authorization);
        int checked = within(limit, to, MAX_KEY_LIMIT);
        if (!byCookie.containsKey(id) && byCookie.size() >= MOST_KEYS) {
            throw new WeftException(ErrorCode.LIMIT, "at most " + MOST_KEYS + " keys can have limits of their own");
        }
        Key key = byCookie.computeIfAbsent(id, Key::new);
        if (key.domains > 0) {
            throw new WeftException(ErrorCode.BUSY, "a key's limits are set before a domain has it");
        }
        key.own.put(limit, checked);
    }

    private static int within(Enum<?> name, int value, int most) {
        if (value < 0 || value > most) {
            throw new WeftException(ErrorCode.INVALID, name + " is from 0 to " + most + ", not " + value);
        }
        return value;
    }
}
