package io.weft.spi;

import io.weft.api.Access;
import io.weft.api.AuthorizationKey;
import java.nio.ByteBuffer;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Memory that an application has opened to peers. Immutable.
 *
 * @param key the key that core or the application chose
 * @param keyChosen whether it was the application
 * @param address the address by which peers name its first byte
 * @param buffer the buffer, heap or direct
 * @param offset where the region starts in it
 * @param length its length
 * @param access what peers may do
 * @param counted whether the target counts accesses, so that each must pass its {@link Inbox}
 * @param authorizationKey the key that peers' domains must have; null for this domain's
 */
public record Region(
        long key,
        boolean keyChosen,
        long address,
        ByteBuffer buffer,
        int offset,
        int length,
        Set<Access> access,
        boolean counted,
        @Nullable AuthorizationKey authorizationKey) {}
