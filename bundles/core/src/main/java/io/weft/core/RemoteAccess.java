package io.weft.core;

import java.util.ArrayList;
import java.util.List;

/** A peer's read or write of this domain's regions, while its bytes move. Pooled. */
final class RemoteAccess extends Arrival {
    final Node<RemoteAccess> active = new Node<>(this);
    final List<CoreRegion> regions = new ArrayList<>(1);
    private final RemoteAccesses owner;

    boolean writes;
    boolean hasData;
    long data;
    int length;

    RemoteAccess(RemoteAccesses owner) {
        this.owner = owner;
    }

    /** A region is closing. The rest of a write is dropped; a read's bytes were promised, so it only fails. */
    void revoke(CoreRegion region) {
        if (!done && regions.contains(region)) {
            failure = RegionTable.DENIED;
            if (writes) {
                bytes.clear();
            }
        }
    }

    @Override
    public void complete() {
        if (writes) {
            super.complete();
        } else {
            publish();
        }
    }

    @Override
    void publish() {
        owner.finish(this);
    }
}
