package io.weft.provider.tcp;

import io.weft.api.Address;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Listener;
import io.weft.spi.support.SocketAcceptor;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;

/** A listening socket, which turns connections into requests. Used under the gate. */
final class Doorway implements Listener {

    private final SocketAcceptor acceptor;
    final InetSocketAddress bound;

    /** The host gets each visitor whose request has arrived, and answers it within the call or later. */
    Doorway(TcpDomain domain, EndpointSpec spec, Consumer<Visitor> host) {
        SSLContext tls = TcpDomain.usableTls(spec);
        InetSocketAddress wanted = spec.localSocket();
        acceptor = SocketAcceptor.onTcp(
                domain.context, wanted, socket -> new Visitor(domain, socket, tls, host, this::finished));
        bound = new InetSocketAddress(wanted.getAddress(), acceptor.port());
    }

    @Override
    public Address address() {
        return Address.of(TcpProvider.NAME, bound);
    }

    @Override
    public void close() {
        acceptor.close();
    }

    private void finished(Visitor visitor) {
        acceptor.finished(visitor);
    }
}
