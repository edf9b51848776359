package io.weft.tools.support;

import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.Hints;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose and set up a provider. Not thread-safe. */
public final class FabricOptions {
    @Option(
            names = {"-p", "--provider"},
            paramLabel = "NAME",
            description = "A provider, such as shm, tcp or rstream:tcp. Without it, link chooses a rail.")
    private @Nullable String provider;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting, such as link.rails=tcp. Repeatable.")
    private Map<String, String> settings = new LinkedHashMap<>();

    public @Nullable String provider() {
        return provider == null ? null : provider.strip().toLowerCase(Locale.ROOT);
    }

    /** Hints for a reliable-datagram endpoint with tags. */
    public Hints hints() {
        Hints hints = Hints.any()
                .withProvider(provider())
                .withType(EndpointType.RELIABLE_DATAGRAM)
                .withCapabilities(Capability.TAGGED);
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            hints = hints.withSetting(setting.getKey().strip(), setting.getValue());
        }
        return hints;
    }

    /** These options, for a second container's command line. */
    public List<String> arguments() {
        List<String> arguments = new ArrayList<>();
        if (provider != null) {
            arguments.add("--provider=" + provider);
        }
        settings.forEach((key, value) -> arguments.add("--set=" + key + "=" + value));
        return arguments;
    }
}
