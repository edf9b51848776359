package io.weft.itests.swap;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How both containers of a test are made. Immutable: each {@code with} method returns a changed copy.
 *
 * @param framework what they run on
 * @param bundle the symbolic name of the provider that is swapped
 * @param rail the name by which link knows it
 * @param others more bundles; fragments and imports follow by themselves
 * @param settings the endpoints' settings
 * @param jvmOptions options for their JVMs
 */
public record Setup(
        Framework framework,
        String bundle,
        String rail,
        List<String> others,
        Map<String, String> settings,
        List<String> jvmOptions) {
    /** Felix, with that provider as link's only rail. */
    public static Setup of(String bundle, String rail) {
        return new Setup(Framework.FELIX, bundle, rail, List.of(), Map.of("link.rails", rail), List.of());
    }

    public Setup on(Framework other) {
        return new Setup(other, bundle, rail, others, settings, jvmOptions);
    }

    /** Adds tcp as the second rail, which carries the traffic while the first is away. */
    public Setup withTcpFallback() {
        return withBundles("io.weft.provider.tcp").withSetting("link.rails", rail + ",tcp");
    }

    public Setup withBundles(String... symbolicNames) {
        List<String> all =
                Stream.concat(others.stream(), Stream.of(symbolicNames)).toList();
        return new Setup(framework, bundle, rail, all, settings, jvmOptions);
    }

    public Setup withSetting(String key, String value) {
        Map<String, String> all = new HashMap<>(settings);
        all.put(key, value);
        return new Setup(framework, bundle, rail, others, Map.copyOf(all), jvmOptions);
    }

    public Setup withJvmOption(String option) {
        List<String> all = Stream.concat(jvmOptions.stream(), Stream.of(option)).toList();
        return new Setup(framework, bundle, rail, others, settings, all);
    }

    public Setup withProperty(String name, String value) {
        return withJvmOption("-D" + name + "=" + value);
    }
}
