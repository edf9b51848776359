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
 * @param environment variables for the processes
 * @param jvmOptions options for their JVMs
 * @param local where the endpoints listen
 */
public record Setup(
        Framework framework,
        String bundle,
        String rail,
        List<String> others,
        Map<String, String> settings,
        Map<String, String> environment,
        List<String> jvmOptions,
        String local) {
    /** Felix, with that provider as link's only rail. */
    public static Setup of(String bundle, String rail) {
        return new Setup(
                Framework.FELIX,
                bundle,
                rail,
                List.of(),
                Map.of("link.rails", rail),
                Map.of(),
                List.of(),
                "weft://127.0.0.1:0");
    }

    public Setup on(Framework other) {
        return new Setup(other, bundle, rail, others, settings, environment, jvmOptions, local);
    }

    /** Adds tcp as the second rail, which carries the traffic while the first is away. */
    public Setup withTcpFallback() {
        return withBundles("io.weft.provider.tcp").withSetting("link.rails", rail + ",tcp");
    }

    public Setup withBundles(String... symbolicNames) {
        List<String> all =
                Stream.concat(others.stream(), Stream.of(symbolicNames)).toList();
        return new Setup(framework, bundle, rail, all, settings, environment, jvmOptions, local);
    }

    public Setup withSetting(String key, String value) {
        return new Setup(framework, bundle, rail, others, plus(settings, key, value), environment, jvmOptions, local);
    }

    public Setup withEnvironment(String name, String value) {
        return new Setup(framework, bundle, rail, others, settings, plus(environment, name, value), jvmOptions, local);
    }

    public Setup withJvmOption(String option) {
        List<String> all = Stream.concat(jvmOptions.stream(), Stream.of(option)).toList();
        return new Setup(framework, bundle, rail, others, settings, environment, all, local);
    }

    public Setup withProperty(String name, String value) {
        return withJvmOption("-D" + name + "=" + value);
    }

    public Setup withLocal(String address) {
        return new Setup(framework, bundle, rail, others, settings, environment, jvmOptions, address);
    }

    private static Map<String, String> plus(Map<String, String> some, String key, String value) {
        Map<String, String> all = new HashMap<>(some);
        all.put(key, value);
        return Map.copyOf(all);
    }
}
