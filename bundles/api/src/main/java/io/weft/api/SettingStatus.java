package io.weft.api;

/**
 * A setting, and its value in the container. Immutable.
 *
 * @param key its name, such as {@code shm.ring.size}
 * @param type {@code size}, {@code time}, {@code number}, {@code flag}, {@code secret} or {@code text}
 * @param defaultText its default, as a user would write it
 * @param description what it does
 * @param value the value in force, as it was written; {@link #HIDDEN} for a secret that is set
 */
public record SettingStatus(String key, String type, String defaultText, String description, String value) {
    public static final String HIDDEN = "(hidden)";
}
