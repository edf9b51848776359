package io.weft.api;

import java.util.Set;

/**
 * One way to meet an application's hints. Immutable.
 *
 * @param provider the provider's name, with what it is layered on: {@code tcp}, {@code rstream:tcp}
 * @param version the version that the provider's running code reports
 * @param device the device, or the provider's name where there is none
 * @param backend what moves the bytes
 * @param scheme the scheme of its addresses
 * @param type the endpoint type
 * @param capabilities all that it can do
 * @param emulated the capabilities that software supplies in place of the transport
 * @param limits the largest sizes
 * @param hints what was asked for
 */
public record FabricInfo(
        String provider,
        String version,
        String device,
        String backend,
        String scheme,
        EndpointType type,
        Set<Capability> capabilities,
        Set<Capability> emulated,
        Limits limits,
        Hints hints) {
    public FabricInfo {
        capabilities = Set.copyOf(capabilities);
        emulated = Set.copyOf(emulated);
    }

    public boolean has(Capability capability) {
        return capabilities.contains(capability);
    }
}
