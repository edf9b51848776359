package io.weft.itests.rdma;

import io.weft.api.EndpointType;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.kit.Deviation;
import io.weft.kit.Subject;

/** What the kit checks. Each type of endpoint is a subject of its own, so that only the raw ones deviate. */
final class Subjects {
    private Subjects() {}

    static Subject of(String provider, EndpointType type) {
        Subject subject = Subject.of(
                Weft::registry, () -> Hints.any().withProvider(provider).withType(type));
        return type != EndpointType.CONNECTED
                ? subject
                : subject.deviating(
                        Deviation.RAW_RECEIVES,
                        Deviation.DIRECT_REGIONS_ONLY,
                        Deviation.NO_ERROR_FRAME,
                        Deviation.DEVICE_ATOMICS);
    }
}
