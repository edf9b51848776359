package io.weft.tools.demo;

import io.weft.tools.support.Container;
import io.weft.tools.swap.BundleImage;
import io.weft.tools.swap.ProviderBundles;
import java.io.IOException;
import java.util.List;
import org.osgi.framework.BundleException;

/** What the demo does to one provider's bundles, alike in both containers. Not thread-safe. */
final class RailChanges {
    enum Change {
        UPGRADE,
        REMOVE,
        REINSTALL
    }

    private final ProviderBundles bundles;
    private final List<BundleImage> original;
    private List<BundleImage> latest;

    RailChanges(Container container, String provider) throws IOException {
        bundles = new ProviderBundles(container.bundles());
        original = bundles.snapshotOfProvider(provider);
        latest = original;
    }

    void apply(Change change) throws IOException, BundleException, InterruptedException {
        if (change == Change.UPGRADE) {
            latest = latest.stream().map(BundleImage::nextVersion).toList();
        }
        if (change == Change.REMOVE) {
            bundles.remove(latest);
        } else {
            bundles.deploy(latest);
        }
    }

    /** Leaves the container as it was found, since in the shell it lives on. */
    void undo() throws IOException, BundleException, InterruptedException {
        bundles.deploy(original);
    }
}
