package io.weft.spi;

import io.weft.api.WeftException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.List;
import java.util.Objects;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A transport's entry point: an immediate component that provides this service, and on a class path a
 * {@link java.util.ServiceLoader} service. Once the service is unregistered, core has closed all that it opened and
 * makes no more calls.
 *
 * <p>Thread-safe: but for {@link #openDomain}, its methods are called from any thread, outside every gate.
 */
@ConsumerType
public interface Provider {
    Description description();

    /** The version of the code that is running: the {@code Bundle-Version} of this class's jar, or else 0.0.0. */
    default String version() {
        String name = getClass().getName();
        URL own = getClass().getResource("/" + name.replace('.', '/') + ".class");
        // Relative to the class, since a class path has many manifests.
        String up =
                "../".repeat((int) name.chars().filter(letter -> letter == '.').count());
        try (InputStream manifest = new URL(own, up + JarFile.MANIFEST_NAME).openStream()) {
            return Objects.requireNonNullElse(
                    new Manifest(manifest).getMainAttributes().getValue("Bundle-Version"), "0.0.0");
        } catch (IOException none) {
            return "0.0.0";
        }
    }

    /** The settings that it reads, besides {@link CommonSettings}. */
    default List<Setting<?>> settings() {
        return List.of();
    }

    /**
     * What it can do on this machine, best first. It may probe devices; it is called often, so it keeps the answer.
     *
     * @throws WeftException {@code UNAVAILABLE}, with the cause and how to fix it, if it cannot run here
     */
    List<Offer> offers(Settings settings);

    /**
     * What it offers on a machine that has all it needs, for the manual's table of features. A provider whose offers depend
     * on a device or a library overrides this, and probes nothing.
     */
    default List<Offer> features(Settings defaults) {
        return offers(defaults);
    }

    /**
     * Variants that need no device. Each serves an application that asks for it as {@code NAME:VARIANT}, where {@link
     * #offers} has no such variant. They do not make the provider usable.
     *
     * @param reason why no device serves, for the offer's backend
     */
    default List<Offer> fallbacks(String reason) {
        return List.of();
    }

    /** What it can do on top of another provider's offer, as {@code NAME:LOWER}; see {@link DomainContext#beneath}. */
    default @Nullable Offer layerOn(Offer lower) {
        return null;
    }

    /**
     * Its protocol for the streams that it layers on an offer with {@link Offer.Trait#SESSIONS}. Core then opens the
     * domain beneath, and none of this provider's, and the streams outlive this provider.
     */
    default @Nullable StreamProtocol streamProtocol() {
        return null;
    }

    /** Whether its domains want to hear of that provider, through {@link TransportDomain#lowerAdded}. */
    default boolean uses(Description other, Settings settings) {
        return false;
    }

    /** What keeps its domains from another provider's offers until the user asks, for that one's status; or null. */
    default @Nullable String reservation(Description other, List<Offer> offers) {
        return null;
    }

    /**
     * Tries the settings that only use can judge, such as a key store's, and changes nothing.
     *
     * @throws WeftException with the cause and how to fix it, if it can take no peer until they are corrected
     */
    default void checkSettings(Settings settings) {}

    /**
     * Does the slow part of opening an endpoint, such as reading a file, before the gate is taken. No swap waits for it,
     * so it may overlap the provider's stop, and must call no native library.
     *
     * @throws WeftException to refuse the endpoint
     */
    default void prepare(EndpointSpec spec, Settings settings) {}

    /** Opens a domain, cheaply: resources wait for the first endpoint. Called under the new domain's gate. */
    TransportDomain openDomain(Offer offer, DomainContext context);

    /** Its thread-safe fabric operations of an interface from the API; null if it has none. */
    default <T> @Nullable T extension(Class<T> type) {
        return null;
    }
}
