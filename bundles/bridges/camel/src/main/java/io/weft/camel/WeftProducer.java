package io.weft.camel;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.messenger.Connection;
import io.weft.messenger.Messenger;
import io.weft.messenger.Peer;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangeTimedOutException;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.support.DefaultProducer;
import org.jspecify.annotations.Nullable;

/** Sends each exchange once, and waits until the other route has processed it. Thread-safe. */
final class WeftProducer extends DefaultProducer {
    private final WeftEndpoint endpoint;
    private final Address server;
    private final Duration timeout;
    private final long tag;
    private @Nullable Messenger dialler;
    private @Nullable Connection connection;

    WeftProducer(WeftEndpoint endpoint, Address server, Duration timeout) {
        super(endpoint);
        this.endpoint = endpoint;
        this.server = server;
        this.timeout = timeout;
        tag = Switchboard.tag(endpoint.name);
    }

    private synchronized Connection connection() {
        Messenger current = endpoint.component.switchboard.messenger();
        if (connection == null || !current.equals(dialler)) {
            connection = current.stayConnected(server);
            dialler = current;
        }
        return connection;
    }

    @Override
    public void process(Exchange exchange)
            throws InvalidPayloadException, IOException, InterruptedException, ExchangeTimedOutException {
        boolean wantsReply = exchange.getPattern().isOutCapable();
        byte[] envelope = endpoint.write(exchange);
        byte[] request = Arrays.copyOf(envelope, envelope.length + 1);
        request[envelope.length] = (byte) (wantsReply ? 1 : 0);
        long start = System.nanoTime();
        Peer peer = connection().peer(timeout);
        try {
            byte[] reply = peer.call(
                    tag, request, Duration.ofNanos(Math.max(1, timeout.toNanos() - (System.nanoTime() - start))));
            if (wantsReply) {
                endpoint.read(reply, exchange);
            }
        } catch (WeftException fault) {
            if (fault.code() == ErrorCode.TIMED_OUT) {
                throw new ExchangeTimedOutException(exchange, timeout.toMillis(), fault.getMessage());
            }
            throw fault.code() == ErrorCode.UNSUPPORTED
                    ? new WeftException(fault.code(), "no route at " + server + " consumes from weft:" + endpoint.name)
                    : fault;
        }
    }

    @Override
    protected synchronized void doStop() {
        Optional.ofNullable(connection).ifPresent(Connection::close);
        connection = null;
    }
}
