package io.weft.itests.container;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.FabricRegistry;
import io.weft.api.ProviderStatus;
import io.weft.itests.swap.agent.Deployer;
import io.weft.itests.swap.agent.Footprint;
import io.weft.itests.swap.agent.Release;
import io.weft.testing.Await;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;

/**
 * The framework that the tests run in. Each test starts with no provider but link. What it installs is removed
 * afterwards, and must leave no class loader or library behind.
 */
final class Platform implements BeforeEachCallback, AfterEachCallback {
    static final String SHM = "io.weft.provider.shm";
    static final String TCP = "io.weft.provider.tcp";
    static final String PASSTHROUGH = "io.weft.itests.passthrough";

    private static final BundleContext CONTEXT =
            FrameworkUtil.getBundle(Platform.class).getBundleContext();

    Deployer deployer;
    private List<Bundle> original;

    static FabricRegistry registry() {
        return service(CONTEXT, FabricRegistry.class);
    }

    static <T> T service(BundleContext context, Class<T> type) {
        return context.getService(context.getServiceReference(type));
    }

    /** A provider as it was built. */
    static Release release(String symbolicName) throws IOException {
        List<Path> jars = Stream.of(CONTEXT.getProperty("jars." + symbolicName).split(":"))
                .map(Path::of)
                .toList();
        return Release.of(jars.get(0), jars.subList(1, jars.size()));
    }

    /** Version 2.0.0 of the pass-through provider, whose native code reports revision 2. */
    static Release secondPassthrough(Path folder) throws IOException {
        return release(PASSTHROUGH)
                .as("2.0.0", folder, Release.nativeEntries(Path.of(CONTEXT.getProperty("revision2"))));
    }

    static List<ProviderStatus> statusOf(String provider) {
        return registry().providers().stream()
                .filter(status -> status.name().equals(provider))
                .toList();
    }

    List<Bundle> install(String symbolicName) throws Exception {
        return deployer.install(release(symbolicName).hostFirst());
    }

    /** Updates the bundles of these jars, and then refreshes them. */
    void update(List<Path> jars) throws Exception {
        deployer.refresh(deployer.update(jars));
    }

    /** Starts an empty bundle, whose context stands for an application's. */
    Bundle application(String name) throws Exception {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Bundle-ManifestVersion", "2");
        manifest.getMainAttributes().putValue("Bundle-SymbolicName", name);
        manifest.getMainAttributes().putValue("Import-Package", "io.weft.api,io.weft.messenger");
        var jar = new ByteArrayOutputStream();
        new JarOutputStream(jar, manifest).close();
        Bundle bundle = CONTEXT.installBundle(name, new ByteArrayInputStream(jar.toByteArray()));
        bundle.start();
        return bundle;
    }

    void awaitOldLoadersCollected() throws Exception {
        Await.collected("the old class loaders are collected", deployer::staleLoaders, List::isEmpty);
    }

    @Override
    public void beforeEach(ExtensionContext test) {
        deployer = new Deployer(CONTEXT);
        original = List.of(CONTEXT.getBundles());
    }

    @Override
    public void afterEach(ExtensionContext test) throws Exception {
        try (Deployer closing = deployer) {
            deployer.uninstall(Stream.of(CONTEXT.getBundles())
                    .filter(bundle -> !original.contains(bundle))
                    .toList());
            assertThat(Footprint.mappedLibraries()).isEmpty();
            // A failure's stack trace holds the classes that it passed through.
            if (test.getExecutionException().isEmpty()) {
                awaitOldLoadersCollected();
            }
        }
    }
}
