package io.weft.core;

import io.weft.api.WeftException;
import io.weft.spi.Setting;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Judges keys and values against the settings that are declared. Immutable. */
final class SettingCheck {
    private static final Pattern TRAILING_COMMENT = Pattern.compile("\\s#");

    private final Map<String, Setting<?>> declared = new TreeMap<>();

    SettingCheck(List<Setting<?>> settings) {
        settings.forEach(setting -> declared.putIfAbsent(setting.key(), setting));
    }

    Collection<Setting<?>> settings() {
        return declared.values();
    }

    boolean declares(String key) {
        return declared.containsKey(key);
    }

    /** What is wrong; null if nothing is, or if the key may be that of a provider that is not installed. */
    @Nullable
    String fault(String key, String text) {
        Setting<?> setting = declared.get(key);
        if (setting == null) {
            return misspelling(key);
        }
        // A .cfg file has no such comments, so a path would take this one in without a word.
        if (!setting.isSecret() && TRAILING_COMMENT.matcher(text).find()) {
            return printable("setting " + key + " cannot be '" + text + "': put the comment on a line of its own");
        }
        try {
            setting.parse(text);
            return null;
        } catch (WeftException bad) {
            return printable(bad.failure().message());
        }
    }

    private @Nullable String misspelling(String key) {
        List<String> alike = declared.keySet().stream()
                .filter(known -> isOneSlipApart(known, key))
                .toList();
        if (alike.isEmpty()) {
            alike = declared.keySet().stream()
                    .filter(known -> family(known).equals(family(key)))
                    .toList();
        }
        if (alike.isEmpty() && key.matches("[a-z0-9]+\\.[a-z0-9._-]+")) {
            return null;
        }
        return "there is no setting " + printable(key) + (alike.isEmpty() ? "" : "; there are " + alike);
    }

    private static String family(String key) {
        return key.split("\\.", 2)[0];
    }

    /** Whether one letter was added, dropped or changed, or two neighbours were exchanged. */
    private static boolean isOneSlipApart(String one, String other) {
        int at = Arrays.mismatch(one.toCharArray(), other.toCharArray());
        String rest = one.substring(at);
        String otherRest = other.substring(at);
        if (rest.isEmpty() || otherRest.isEmpty()) {
            return rest.length() + otherRest.length() == 1;
        }
        return rest.substring(1).equals(otherRest)
                || rest.equals(otherRest.substring(1))
                || rest.substring(1).equals(otherRest.substring(1))
                || (rest.length() > 1 && otherRest.equals("" + rest.charAt(1) + rest.charAt(0) + rest.substring(2)));
    }

    private static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }
}
