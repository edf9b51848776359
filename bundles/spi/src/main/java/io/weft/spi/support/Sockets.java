package io.weft.spi.support;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.SelectableChannel;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The small chores of sockets. Stateless. */
public final class Sockets {
    private static final Logger LOG = LoggerFactory.getLogger(Sockets.class);

    private Sockets() {}

    /** The family to open a socket in, so that an IPv4 wildcard does not listen on IPv6 too. */
    public static ProtocolFamily family(InetSocketAddress address) {
        return address.getAddress() instanceof Inet4Address
                ? StandardProtocolFamily.INET
                : StandardProtocolFamily.INET6;
    }

    /** Reads the wildcard address as loopback. The JDK would look this host up by name, which blocks. */
    public static InetSocketAddress destination(InetSocketAddress peer) {
        if (!peer.getAddress().isAnyLocalAddress()) {
            return peer;
        }
        return new InetSocketAddress(peer.getAddress() instanceof Inet4Address ? "127.0.0.1" : "::1", peer.getPort());
    }

    /** Closes a socket that is being given up, where a failure leaves nothing to do. */
    public static void close(SelectableChannel socket) {
        try {
            socket.close();
        } catch (IOException fault) {
            LOG.debug("closing a socket failed", fault);
        }
    }

    /** The cause of a fault, with the cure where there is a known one. */
    public static String explain(Exception fault) {
        String cause =
                Objects.requireNonNullElse(fault.getMessage(), fault.getClass().getSimpleName());
        return cause.contains("Too many open files") ? cause + "; raise the limit with ulimit -n" : cause;
    }

    public static WeftException cannotBind(SocketAddress address, Exception fault) {
        if (fault instanceof WeftException known) {
            return known;
        }
        String cause = explain(fault);
        ErrorCode code = cause.contains("in use") ? ErrorCode.IN_USE : ErrorCode.IO;
        return new WeftException(code, "cannot listen at " + address + ": " + cause, fault);
    }
}
