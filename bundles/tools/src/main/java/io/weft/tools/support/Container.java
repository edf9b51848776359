package io.weft.tools.support;

import io.weft.api.FabricRegistry;
import java.nio.file.Path;
import org.osgi.framework.BundleContext;

/**
 * Where a command runs. Thread-safe.
 *
 * @param registry the container's registry
 * @param bundles the context of the tools bundle
 */
public record Container(FabricRegistry registry, BundleContext bundles) {
    /** The folder with {@code bin/weft}, which only Weft's own launcher has. */
    public Path home() {
        String home = bundles.getProperty("io.weft.home");
        if (home == null) {
            throw new CommandFailure("this needs the weft launcher: set the property io.weft.home to its folder");
        }
        return Path.of(home);
    }
}
