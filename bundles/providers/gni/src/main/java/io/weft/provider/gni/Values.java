package io.weft.provider.gni;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.api.gni.GniValue;
import io.weft.spi.Settings;
import java.util.HashMap;
import java.util.Map;

/** A domain's values: those that were set, and otherwise those of the settings. */
final class Values {
    private final Settings settings;
    private Map<GniValue<?>, Object> stored = Map.of();

    Values(Settings settings) {
        this.settings = settings;
    }

    <T> T get(GniValue<T> value) {
        Object found = stored.get(value);
        return value.type().cast(found != null ? found : settings.get(GniSettings.VALUES.get(value.id())));
    }

    void put(GniValue<?> value, Object to) {
        Map<GniValue<?>, Object> all = new HashMap<>(stored);
        all.put(value, to);
        stored = all;
    }

    /** Throws {@code INVALID}, naming the value, if it is out of range. */
    int within(GniValue<Integer> value, int least, int most) {
        int found = get(value);
        if (found < least || found > most) {
            throw senseless(value, found, "it must be from " + least + " to " + most);
        }
        return found;
    }

    static WeftException senseless(GniValue<?> value, Object found, String advice) {
        return new WeftException(
                ErrorCode.INVALID, value + " (" + value.setting() + ") cannot be " + found + ": " + advice);
    }
}
