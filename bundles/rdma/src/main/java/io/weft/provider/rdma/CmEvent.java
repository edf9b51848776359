package io.weft.provider.rdma;

import org.jspecify.annotations.Nullable;

/**
 * A copy of an event of the connection manager.
 *
 * @param type an {@code RDMA_CM_EVENT_} constant
 * @param status the transport's reason, or a negative error number
 * @param id its {@code rdma_cm_id}, which is new for a connection request
 * @param data what the peer sent along; null if it sent nothing in our format
 * @param readsIn how many of the peer's reads may be under way, at its wish
 * @param readsOut how many of ours it can take
 */
@SuppressWarnings("ArrayRecordComponent")
record CmEvent(int type, int status, long id, byte @Nullable [] data, int readsIn, int readsOut) {
    byte[] dataOrEmpty() {
        return data == null ? new byte[0] : data;
    }
}
