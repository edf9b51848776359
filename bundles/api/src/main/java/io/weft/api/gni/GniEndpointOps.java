package io.weft.api.gni;

import io.weft.api.AtomicOp;
import io.weft.api.Datatype;
import io.weft.api.Operation;
import java.nio.ByteBuffer;
import org.osgi.annotation.versioning.ProviderType;

/** A gni endpoint's own value, and the AND-XOR atomics of Aries. Thread-safe. */
@ProviderType
public interface GniEndpointOps {
    /**
     * Describes {@code target = (target & a) ^ b} on one integer, to be given its remote range and posted like any
     * atomic. With {@link Operation#result} it fetches the old value.
     *
     * @param operands holds {@code a} at the offset, and {@code b} right after it
     */
    static Operation andXor(Operation operation, long target, Datatype type, ByteBuffer operands, int offset) {
        return operation
                .atomic(target, AtomicOp.BITWISE_XOR, type)
                .compare(operands, offset)
                .buffer(operands, offset + type.size(), type.size());
    }

    /** C libfabric's {@code GNI_HASH_TAG_IMPL}, false at first. It has no effect: core matches tags. */
    boolean hashesTags();

    void hashTags(boolean hashes);
}
