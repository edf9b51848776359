package io.weft.kit;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.EndpointType;
import io.weft.api.FabricInfo;
import io.weft.api.FabricRegistry;
import io.weft.api.Hints;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the kit checks, and where the peer runs. Immutable: each method returns a changed copy. */
public final class Subject implements Serializable {
    private static final long serialVersionUID = 1;

    /**
     * A supplier that a child process can call too, so it captures only serializable values.
     *
     * @param <T> what it makes
     */
    public interface Factory<T> extends Serializable {
        T get();
    }

    private final Factory<FabricRegistry> registry;
    private final Factory<Hints> hints;
    private final boolean betweenProcesses;
    private final Map<String, String> environment;
    private final List<String> jvmOptions;
    private final List<String> launcher;
    private final Set<Deviation> deviations;

    private Subject(
            Factory<FabricRegistry> registry,
            Factory<Hints> hints,
            boolean betweenProcesses,
            Map<String, String> environment,
            List<String> jvmOptions,
            List<String> launcher,
            Set<Deviation> deviations) {
        this.registry = registry;
        this.hints = hints;
        this.betweenProcesses = betweenProcesses;
        this.environment = Map.copyOf(environment);
        this.jvmOptions = List.copyOf(jvmOptions);
        this.launcher = List.copyOf(launcher);
        this.deviations = Set.copyOf(deviations);
    }

    /** The best provider for the hints, on each endpoint type that they allow, with both sides in this process. */
    public static Subject of(Factory<FabricRegistry> registry, Factory<Hints> hints) {
        return new Subject(registry, hints, false, Map.of(), List.of(), List.of(), Set.of());
    }

    /**
     * Runs the peer in a child JVM, which adds the checks that kill, pause and starve it. The child has this JVM's class path,
     * environment and {@code weft.} and {@code itests.} properties, and 64 MiB each of heap and of direct memory.
     */
    public Subject betweenProcesses() {
        return new Subject(registry, hints, true, environment, jvmOptions, launcher, deviations);
    }

    /** Sets an environment variable in the child. */
    public Subject withEnvironment(String name, String value) {
        Map<String, String> all = new HashMap<>(environment);
        all.put(name, value);
        return new Subject(registry, hints, betweenProcesses, all, jvmOptions, launcher, deviations);
    }

    /** Gives the child's JVM an option, which overrides the kit's. */
    public Subject withJvmOption(String option) {
        List<String> all = new ArrayList<>(jvmOptions);
        all.add(option);
        return new Subject(registry, hints, betweenProcesses, environment, all, launcher, deviations);
    }

    /** Starts the child through a command that replaces itself with the JVM, such as {@code nsenter}. */
    public Subject withLauncher(String... command) {
        return new Subject(registry, hints, betweenProcesses, environment, jvmOptions, List.of(command), deviations);
    }

    /** States where a wire protocol or a device that is not ours forces a weaker outcome. */
    public Subject deviating(Deviation... more) {
        Set<Deviation> all = new HashSet<>(deviations);
        all.addAll(List.of(more));
        return new Subject(registry, hints, betweenProcesses, environment, jvmOptions, launcher, all);
    }

    FabricRegistry registry() {
        return registry.get();
    }

    Hints hints() {
        return hints.get();
    }

    boolean isBetweenProcesses() {
        return betweenProcesses;
    }

    Map<String, String> environment() {
        return environment;
    }

    List<String> launcher() {
        return launcher;
    }

    List<String> jvmOptions() {
        return jvmOptions;
    }

    boolean deviates(Deviation deviation) {
        return deviations.contains(deviation);
    }

    /** The best offer for each type of message endpoint. A provider that offers nothing fails; it is never skipped. */
    List<FabricInfo> offers() {
        Map<EndpointType, FabricInfo> best = new EnumMap<>(EndpointType.class);
        List<FabricInfo> found = registry().find(hints());
        for (FabricInfo info : found) {
            if (info.type() != EndpointType.STREAM
                    && info.provider().equals(found.get(0).provider())) {
                best.putIfAbsent(info.type(), info);
            }
        }
        assertThat(best)
                .withFailMessage(() -> "no message endpoint meets %s: %s"
                        .formatted(hints(), registry().explain(hints())))
                .isNotEmpty();
        return List.copyOf(best.values());
    }
}
