package io.weft.provider.libfabric;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.spi.CommonSettings;
import io.weft.spi.Connection;
import io.weft.spi.Inbox;
import io.weft.spi.Outbound;
import io.weft.spi.Timer;
import org.jspecify.annotations.Nullable;

/** A connected endpoint of libfabric's. Used under the gate. */
final class BridgeConnection extends BridgeEndpoint implements Connection {
    private static final int ECONNREFUSED = 111;

    private final BridgeChannel channel;
    private final ConnectionEvents events = new ConnectionEvents();
    private final Timer deadline;
    private Address address;
    private @Nullable Failure ending;

    BridgeConnection(BridgeDomain domain, long handle, Address peer, Inbox inbox) {
        super(domain, handle);
        address = new Address(peer.scheme(), "connecting", Address.NO_PORT);
        channel = new BridgeChannel(this, peer, 0, null, ended -> release()).attach(inbox);
        deadline = domain.context.timer(
                () -> channel.lose(new Failure(ErrorCode.TIMED_OUT, peer + " did not answer within connect.timeout")));
        deadline.schedule(
                domain.context.settings().get(CommonSettings.CONNECT_TIMEOUT).toNanos());
    }

    @Override
    int poll() {
        // Until it is up, the event comes first: it carries the peer's data.
        int work = channel.isUp() || ending != null ? super.poll() : 0;
        if (closed || work > 0) {
            return work;
        }
        if (ending != null) {
            // Only now, so that all that had arrived was reported first.
            if (!hasUnreported()) {
                channel.lose(ending);
            }
            return closed ? 1 : 0;
        }
        int event = events.next(handle);
        switch (event) {
            case ConnectionEvents.CONNECTED -> {
                deadline.cancel();
                address = domain.addressOf(handle);
                channel.open();
                channel.heard(events.data());
            }
            case ConnectionEvents.SHUTDOWN ->
                ending = new Failure(ErrorCode.DISCONNECTED, channel.address + " disconnected");
            case ConnectionEvents.FAILED -> failed();
            default -> {}
        }
        return event == ConnectionEvents.NONE ? 0 : 1;
    }

    private void failed() {
        // libfabric has one error for a rejection and for a port where nothing listens.
        if (events.error() == ECONNREFUSED && !channel.isUp()) {
            byte[] data = events.data();
            channel.close();
            channel.inbox().rejected(data);
        } else {
            ending = domain.library.failure(events.error(), "the connection to " + channel.address + " failed");
        }
    }

    @Override
    public Address address() {
        return address;
    }

    @Override
    @Nullable
    BridgeChannel sender(long source) {
        return channel;
    }

    @Override
    BridgeChannel writer(long source) {
        return channel;
    }

    @Override
    void broke(BridgeChannel broken, Failure cause) {
        // An event follows.
    }

    @Override
    public boolean send(Outbound operation) {
        return channel.send(operation);
    }

    @Override
    public void flush() {}

    @Override
    public void resume() {
        channel.resume();
    }

    @Override
    public void close() {
        channel.close();
    }

    private void release() {
        deadline.cancel();
        close(() -> Calls.wf_close_endpoint(handle));
    }
}
