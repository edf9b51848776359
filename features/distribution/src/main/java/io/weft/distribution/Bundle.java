package io.weft.distribution;

import aQute.bnd.osgi.Domain;
import aQute.bnd.osgi.resource.ResourceBuilder;
import aQute.bnd.osgi.resource.ResourceUtils;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.osgi.resource.Requirement;
import org.osgi.resource.Resource;

/** A bundle in a folder that has Maven's layout. Immutable. */
final class Bundle {
    final Path file;
    /** Its path within that folder. */
    private final Path path;

    final String name;
    final String version;
    private final Domain headers;
    private final Resource resource;

    private Bundle(Path folder, Path file, Domain headers) {
        this.file = file;
        this.headers = headers;
        path = folder.relativize(file);
        name = headers.getBundleSymbolicName().getKey();
        version = headers.getBundleVersion();
        var builder = new ResourceBuilder();
        builder.addManifest(headers);
        resource = builder.build();
    }

    static List<Bundle> allIn(Path folder) throws IOException {
        List<Bundle> bundles = new ArrayList<>();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path jar : files.filter(file -> file.toString().endsWith(".jar"))
                    .sorted()
                    .toList()) {
                Domain headers = Domain.domain(jar.toFile());
                if (headers != null && headers.getBundleSymbolicName() != null) {
                    bundles.add(new Bundle(folder, jar, headers));
                }
            }
        }
        return bundles;
    }

    boolean isWeft() {
        return name.startsWith("io.weft.");
    }

    String description() {
        return Objects.requireNonNullElse(headers.get("Bundle-Description"), name);
    }

    /** The processor that one of Weft's fragments is for, as OSGi names it. */
    Optional<String> processor() {
        return isWeft() && name.contains(".linux-")
                ? Optional.of(name.replaceFirst(".*\\.linux-", ""))
                : Optional.empty();
    }

    /** Whether the other one is its fragment, or has something without which it does not resolve. */
    boolean needs(Bundle other) {
        if (other.headers.getFragmentHost() != null) {
            return other.headers.getFragmentHost().getKey().equals(name);
        }
        return resource.getRequirements(null).stream()
                .filter(Bundle::isMandatory)
                .anyMatch(requirement -> other.resource.getCapabilities(requirement.getNamespace()).stream()
                        .anyMatch(capability -> ResourceUtils.matches(requirement, capability)));
    }

    private static boolean isMandatory(Requirement requirement) {
        return !requirement.getDirectives().containsKey("resolution")
                && !requirement.getDirectives().containsKey("effective");
    }

    String mavenUrl() {
        int depth = path.getNameCount();
        String artifact = path.getName(depth - 3).toString();
        String release = path.getName(depth - 2).toString();
        String classifier = path.getFileName().toString().substring((artifact + "-" + release).length());
        return "mvn:%s/%s/%s%s"
                .formatted(
                        path.subpath(0, depth - 3).toString().replace('/', '.'),
                        artifact,
                        release,
                        classifier.equals(".jar") ? "" : classifier.replaceFirst("-(.*)\\.jar", "/jar/$1"));
    }
}
