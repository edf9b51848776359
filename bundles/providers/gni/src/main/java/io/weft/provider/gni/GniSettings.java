package io.weft.provider.gni;

import io.weft.api.gni.GniValue;
import io.weft.spi.Setting;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The settings that the provider reads. Constants only. */
final class GniSettings {
    static final Setting<String> LIBRARY =
            Setting.text("gni.library", "", "The path of Cray's libugni.so. Empty for the software uGNI.");
    static final Setting<Integer> COOKIE = new Setting<>(
            "gni.cookie",
            "1464157780",
            "The credential of a domain with no authorization key: on a Cray, the job's cookie.",
            Integer::parseUnsignedInt);
    static final Setting<Boolean> SCALABLE = new Setting<>(
            "gni.mr.mode", "basic", "How regions are registered: basic or scalable.", text -> switch (text.toLowerCase(
                    Locale.ROOT)) {
                case "basic" -> false;
                case "scalable" -> true;
                default -> throw new IllegalArgumentException("write basic or scalable");
            });
    static final Setting<Boolean> PROCESS_COPY = Setting.flag(
            "gni.process.copy",
            true,
            "Whether to put and get a peer's memory that is not an allocation, where that is allowed.");

    /** The first value of each of a domain's values, by id. */
    static final List<Setting<?>> VALUES =
            GniValue.values().stream().<Setting<?>>map(GniSettings::settingOf).toList();

    static final List<Setting<?>> ALL = Stream.concat(
                    Stream.of(LIBRARY, COOKIE, SCALABLE, PROCESS_COPY), VALUES.stream())
            .toList();

    private GniSettings() {}

    private static Setting<?> settingOf(GniValue<?> value) {
        String description = "A domain's first " + value + ".";
        if (value.defaultValue() instanceof Integer number) {
            return Setting.count(value.setting(), number, Integer.MIN_VALUE, Integer.MAX_VALUE, description);
        } else if (value.defaultValue() instanceof Boolean flag) {
            return Setting.flag(value.setting(), flag, description);
        }
        return new Setting<>(
                value.setting(),
                value.defaultValue().toString(),
                description,
                text -> CacheKind.named(text).toString());
    }
}
