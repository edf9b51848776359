package io.weft.kit;

import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import java.io.Serializable;

/** How a peer names a region. Immutable. */
record Remote(long address, int length, long key) implements Serializable {
    static Remote of(MemoryRegion region) {
        return new Remote(region.address(), region.length(), region.key());
    }

    Remote part(int from, int bytes) {
        return new Remote(address + from, bytes, key);
    }

    Operation addTo(Operation operation) {
        return operation.remote(address, length, key);
    }
}
