package io.weft.tools.support;

import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.Hints;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that choose and set up a provider. Not thread-safe. */
public final class FabricOptions {
    @Option(
            names = {"-p", "--provider"},
            paramLabel = "NAME",
            description = "A provider, such as shm, tcp or rstream:tcp. Without it, link chooses a rail.")
    private @Nullable String provider;

    @Mixin
    private SettingOptions settings = new SettingOptions();

    public @Nullable String provider() {
        return provider == null ? null : provider.strip().toLowerCase(Locale.ROOT);
    }

    /** Hints for a reliable-datagram endpoint with tags. */
    public Hints hints() {
        return settings.hints()
                .withProvider(provider())
                .withType(EndpointType.RELIABLE_DATAGRAM)
                .withCapabilities(Capability.TAGGED);
    }

    /** These options, for a second container's command line. */
    public List<String> arguments() {
        List<String> arguments = new ArrayList<>(settings.arguments());
        if (provider != null) {
            arguments.add("--provider=" + provider);
        }
        return arguments;
    }
}
