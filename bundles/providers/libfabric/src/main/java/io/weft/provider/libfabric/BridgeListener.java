package io.weft.provider.libfabric;

import io.weft.api.Address;
import io.weft.spi.Connection;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;
import io.weft.spi.Source;

/** A passive endpoint of libfabric's. Used under the gate. */
final class BridgeListener implements Listener {
    private final BridgeDomain domain;
    private final long handle;
    private final Owner owner;
    private final Address address;
    private final ConnectionEvents events = new ConnectionEvents();
    private final EndpointSource polling;

    BridgeListener(BridgeDomain domain, long handle, Owner owner) {
        this.domain = domain;
        this.handle = handle;
        this.owner = owner;
        address = domain.addressOf(handle);
        polling = new EndpointSource(domain.context, handle, Source.Cost.RARE, this::poll, () -> false);
    }

    private int poll() {
        int event = events.next(handle);
        if (event == ConnectionEvents.REQUEST) {
            owner.requested(new Pending(
                    domain, handle, events.request(), domain.candidate.names().decode(events.peer()), events.data()));
        }
        return event == ConnectionEvents.NONE ? 0 : 1;
    }

    @Override
    public Address address() {
        return address;
    }

    @Override
    public void close() {
        polling.close();
        Calls.wf_close_endpoint(handle);
    }

    @SuppressWarnings("ArrayRecordComponent")
    private record Pending(BridgeDomain domain, long listener, long request, Address peer, byte[] offered)
            implements Request {

        @Override
        public byte[] data() {
            return offered.clone();
        }

        @Override
        public Connection accept(byte[] data, Inbox inbox) {
            long[] opened = {0};
            domain.library.check(
                    Calls.wf_accept(listener, request, data, data.length, opened), "cannot accept " + peer);
            return domain.adopt(opened[0], () -> new BridgeConnection(domain, opened[0], peer, inbox));
        }

        @Override
        public void reject(byte[] data) {
            Calls.wf_reject(listener, request, data, data.length);
        }
    }
}
