package io.weft.remote;

import io.weft.api.Address;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * The configuration {@code io.weft.remote}. Immutable.
 *
 * @param local where to listen
 * @param host what peers are told to connect to
 */
record Listening(Address local, String host) {
    static final String ADDRESS = "weft://127.0.0.1:0";
    static final Listening DEFAULT = of(Map.of());

    /** @throws IllegalArgumentException naming the key that is misspelt or has a bad value */
    static Listening of(Map<String, ?> configuration) {
        Map<String, String> values = new HashMap<>(Map.of("address", ADDRESS, "host", ""));
        configuration.forEach((name, value) -> {
            String key = name.toLowerCase(Locale.ROOT).replaceFirst("^\\P{ASCII}+", "");
            // What Config Admin, Declarative Services, FileInstall and Karaf add.
            boolean foreign = key.matches("((service|component|osgi|felix|org\\.apache)\\.|[:#!]).*|.*\\.target|");
            if (!foreign && values.replace(key, value.toString().strip()) == null) {
                throw new IllegalArgumentException("there is no setting " + key + "; there are address and host");
            }
        });
        Address local = Address.parse(values.getOrDefault("address", ADDRESS));
        if (!local.scheme().equals("weft") || local.port() == Address.NO_PORT) {
            throw new IllegalArgumentException("address cannot be " + local + ": write weft://HOST:PORT");
        }
        String host = values.getOrDefault("host", "");
        if (host.isEmpty() && local.host().matches("[0.:]+")) {
            throw new IllegalArgumentException("address " + local + " names no host for peers: set host too");
        }
        return new Listening(local, host.isEmpty() ? local.host() : new Address("weft", host, 0).host());
    }
}
