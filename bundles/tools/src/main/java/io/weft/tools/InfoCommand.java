package io.weft.tools;

import io.weft.api.FabricInfo;
import io.weft.api.Hints;
import io.weft.api.Limits;
import io.weft.api.ProviderStatus;
import io.weft.api.Rejection;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.Json;
import io.weft.tools.support.Subcommand;
import io.weft.tools.support.Text;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Lists the providers, and says why any cannot run here. */
@Command(
        name = "info",
        description = "List the providers, and why any is unusable.",
        footer = {"  weft info", "  weft info -p shm --verbose"})
public final class InfoCommand extends Subcommand {
    @Option(
            names = {"-p", "--provider"},
            paramLabel = "NAME",
            description = "Only this provider.")
    private @Nullable String provider;

    @Option(
            names = {"-v", "--verbose"},
            description = "Also each offer's capabilities and limits.")
    private boolean verbose;

    @Option(names = "--json", description = "Print the result as one line of JSON.")
    private boolean json;

    @Override
    protected void run() {
        List<ProviderStatus> providers = container.registry().providers();
        if (provider != null) {
            providers = only(provider.strip().toLowerCase(Locale.ROOT), providers);
        }
        if (json) {
            List<Json> all = providers.stream().map(InfoCommand::toJson).toList();
            out().println(new Json().put("providers", all));
        } else if (providers.isEmpty()) {
            out().println("No provider is installed.");
        } else {
            providers.forEach(this::print);
        }
    }

    /** A name such as {@code rstream:tcp} keeps only that layering of its provider. */
    private List<ProviderStatus> only(String name, List<ProviderStatus> all) {
        String top = name.split(":", 2)[0];
        List<ProviderStatus> found = all.stream()
                .filter(status -> status.name().equals(top))
                .map(status -> narrow(status, name))
                .toList();
        if (found.isEmpty()) {
            throw new CommandFailure("no provider is called '" + top + "'; installed: "
                    + all.stream().map(ProviderStatus::name).collect(Collectors.joining(", ")));
        }
        return found;
    }

    private ProviderStatus narrow(ProviderStatus status, String name) {
        Hints hints = Hints.any().withProvider(name);
        List<FabricInfo> offers = container.registry().find(hints);
        String reason = status.reason();
        if (offers.isEmpty() && status.available()) {
            reason = container.registry().explain(hints).stream()
                    .filter(rejection -> rejection.provider().startsWith(status.name()))
                    .map(Rejection::toString)
                    .collect(Collectors.joining("; ", "nothing offers " + name + ": ", ""));
        } else if (!offers.isEmpty() && status.offers().isEmpty()) {
            // A fallback serves by its name, although its provider has no offer.
            reason = null;
        }
        String backend = offers.isEmpty() || name.equals(status.name())
                ? status.backend()
                : offers.get(0).backend();
        return new ProviderStatus(status.name(), status.version(), reason, backend, status.evidence(), offers);
    }

    private void print(ProviderStatus status) {
        out().println(status.name() + " " + status.version() + (status.available() ? "" : " (unusable)"));
        if (status.available()) {
            field("backend", status.backend());
        } else {
            field("reason", String.valueOf(status.reason()));
        }
        field("evidence", status.evidence());
        if (verbose) {
            status.offers().forEach(this::print);
        } else if (!status.offers().isEmpty()) {
            var types = status.offers().stream().map(FabricInfo::type).toList();
            field("endpoints", String.join(", ", names(types)));
        }
    }

    private void print(FabricInfo offer) {
        Limits limits = offer.limits();
        String kind = offer.provider() + ", " + name(offer.type());
        field("offer", kind + " on device " + offer.device() + ", at " + offer.scheme() + "://");
        field("  can do", String.join(", ", names(offer.capabilities())));
        if (!offer.emulated().isEmpty()) {
            field("  emulated", String.join(", ", names(offer.emulated())));
        }
        String sizes = "message " + limits.messageSize() + " B, inject " + limits.injectSize() + " B, ";
        field("  limits", sizes + limits.segments() + " segments");
    }

    private void field(String label, String value) {
        out().println(Text.format("  %-11s %s", label, value));
    }

    private static Json toJson(ProviderStatus status) {
        return new Json()
                .put("name", status.name())
                .put("version", status.version())
                .put("available", status.available())
                .put("reason", status.reason())
                .put("backend", status.backend())
                .put("evidence", status.evidence())
                .put("offers", status.offers().stream().map(InfoCommand::toJson).toList());
    }

    private static Json toJson(FabricInfo offer) {
        return new Json()
                .put("provider", offer.provider())
                .put("device", offer.device())
                .put("scheme", offer.scheme())
                .put("type", name(offer.type()))
                .put("capabilities", names(offer.capabilities()))
                .put("emulated", names(offer.emulated()))
                .put("message_size", offer.limits().messageSize())
                .put("inject_size", offer.limits().injectSize());
    }

    private static <E extends Enum<E>> List<String> names(Collection<E> values) {
        return values.stream().distinct().sorted().map(InfoCommand::name).toList();
    }

    private static String name(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
