package io.weft.link.control;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.link.credentials.Credentials;
import io.weft.link.credentials.Keyring;
import io.weft.link.credentials.Secret;
import io.weft.link.credentials.TlsPolicy;
import io.weft.spi.Connection;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;
import io.weft.spi.support.Protocol;
import io.weft.spi.support.SocketAcceptor;
import io.weft.spi.support.ThrottledLog;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A socket at link's port, until it is a session's or a rail's. It learns nothing until it has proved a key. */
final class Visitor implements Line.Reader, Keyring.Asker, SocketAcceptor.Handshake, Listener.Request {
    private static final ThrottledLog LOG = new ThrottledLog(Visitor.class);

    private final Site site;
    private final Port port;
    private final Keyring keyring;
    private final Line line;
    private final InetSocketAddress remote;
    private @Nullable Greeting theirs;
    private @Nullable Greeting ours;
    private @Nullable Credentials credentials;
    private @Nullable Transcript transcript;
    private @Nullable Handshake proved;

    /** Set once the socket is a rail's. */
    private @Nullable Runnable abandonAtRail;

    private boolean encrypted;
    private boolean gone;

    Visitor(Site site, Port port, Keyring keyring, Line line) {
        this.site = site;
        this.port = port;
        this.keyring = keyring;
        this.line = line;
        remote = line.remote();
        line.readBy(this);
    }

    @Override
    public void received(byte[] message) {
        if (theirs != null) {
            Protocol.require(transcript != null && proved == null, "a control message is out of place");
            introduced(Objects.requireNonNull(transcript), ByteBuffer.wrap(message));
            return;
        }
        try {
            greeted(Greeting.decode(message));
        } catch (WeftException refusal) {
            if (refusal.code() == ErrorCode.UNSUPPORTED) {
                // So that the caller can name both versions too.
                answer(Greeting.Purpose.UNREADY, keyring.policy());
            }
            throw refusal;
        }
    }

    void greeted(Greeting greeting) {
        theirs = greeting;
        boolean isNew = greeting.purpose() == Greeting.Purpose.DIAL || greeting.purpose() == Greeting.Purpose.CONNECT;
        if (isNew ? port.isClosed() : greeting.listener() != port.identity()) {
            port.finished(this);
            if (isNew || !site.closedPorts().forward(greeting, line)) {
                answer(Greeting.Purpose.ELSEWHERE, TlsPolicy.OFF);
                line.close();
            }
        } else if (greeting.purpose() == Greeting.Purpose.RAIL) {
            handToRail(greeting);
        } else {
            Protocol.require(isNew || isResuming(), "it began with an answer");
            keyring.ask(this);
        }
    }

    private void handToRail(Greeting greeting) {
        Credentials last = keyring.latest();
        SSLContext tls = greeting.tls() == TlsPolicy.OFF || last == null ? null : last.tls();
        SocketChannel socket = line.release();
        abandonAtRail = port.railListeners().adopt(greeting.rail(), socket, tls, () -> port.finished(this));
        if (abandonAtRail == null) {
            port.finished(this);
            site.network().adopt(socket).close();
        }
    }

    private boolean isResuming() {
        return Objects.requireNonNull(theirs).purpose() == Greeting.Purpose.RESUME;
    }

    private void answer(Greeting.Purpose verdict, TlsPolicy policy) {
        ours = Greeting.of(verdict, policy, 0, 0);
        line.send(ours.bytes());
    }

    @Override
    public void granted(Credentials inForce) {
        credentials = inForce;
        TlsPolicy wanted = Objects.requireNonNull(theirs).tls();
        encrypted = inForce.policy().encryptsWith(wanted);
        answer(Greeting.Purpose.PROCEED, inForce.policy());
        if (!inForce.policy().permits(encrypted) || !wanted.permits(encrypted)) {
            line.close();
            ended(new Failure(ErrorCode.UNAUTHORIZED, "only one side has TLS, and requires it"));
        } else if (encrypted) {
            line.startTls(Objects.requireNonNull(inForce.tls()), null);
        } else {
            secured();
        }
    }

    @Override
    public void denied(Failure cause) {
        Credentials last = keyring.latest();
        if (isResuming() && last != null) {
            granted(last);
        } else {
            answer(Greeting.Purpose.UNREADY, keyring.policy());
            line.close();
            ended(cause);
        }
    }

    @Override
    public void secured() {
        transcript = new Transcript(Objects.requireNonNull(theirs), Objects.requireNonNull(ours), line.binding());
    }

    private void introduced(Transcript said, ByteBuffer message) {
        Introduction peer = said.hear(message);
        Session resumed = isResuming() ? port.running(peer.session()) : null;
        Credentials own = Objects.requireNonNull(credentials);
        Secret key = said.prover(
                message, !isResuming() ? own.secrets() : resumed == null ? List.of() : List.of(resumed.key()));
        if (key == null) {
            line.send(Transcript.DENIED);
            throw isResuming()
                    ? new WeftException(ErrorCode.DISCONNECTED, "it resumes no session of this listener")
                    : new WeftException(ErrorCode.UNAUTHORIZED, "its secret is not that in " + own.origin());
        }
        keyring.admit(encrypted);
        proved = new Handshake(line, peer, key, said, encrypted);
        port.finished(this);
        if (resumed != null) {
            conclude(Introduction.Outcome.ACCEPTED, Fields.NOTHING);
            resumed.attach(proved);
        } else {
            port.introduced(this, Objects.requireNonNull(theirs).purpose());
        }
    }

    Introduction introduction() {
        return Objects.requireNonNull(proved).peer();
    }

    InetSocketAddress remote() {
        return remote;
    }

    private void conclude(Introduction.Outcome outcome, byte[] data) {
        Handshake handshake = Objects.requireNonNull(proved);
        Introduction self = new Introduction(
                outcome,
                handshake.peer().session(),
                port.identity(),
                site.network().self(),
                null,
                null,
                null,
                0,
                data);
        line.send(handshake.transcript().say(self.encode(), List.of(handshake.key())));
    }

    void refuse(Introduction.Outcome outcome, byte[] data) {
        conclude(outcome, data);
        line.close();
    }

    /** Answers the caller, and gives its connection to the session. */
    void welcome(Session session, byte[] data, Inbox inbox) {
        session.bind(inbox);
        try {
            if (gone) {
                throw new WeftException(ErrorCode.DISCONNECTED, peer() + " did not wait for an answer");
            }
            keyring.admit(encrypted);
        } catch (WeftException tooLate) {
            line.close();
            session.doom(tooLate.failure());
            return;
        }
        conclude(Introduction.Outcome.ACCEPTED, data);
        session.establish(Objects.requireNonNull(proved));
    }

    @Override
    public Connection accept(byte[] data, Inbox inbox) {
        Session session =
                Session.accepted(site, keyring, port, peer(), introduction().session());
        welcome(session, data, inbox);
        return session.channel();
    }

    @Override
    public void reject(byte[] data) {
        refuse(Introduction.Outcome.REJECTED, data);
    }

    @Override
    public Address peer() {
        return Address.of(Site.SCHEME, remote);
    }

    @Override
    public byte[] data() {
        return introduction().data();
    }

    @Override
    public void ended(Failure cause) {
        gone = true;
        keyring.forget(this);
        port.finished(this);
        if (cause.code() != ErrorCode.DISCONNECTED) {
            LOG.warn(port.address() + " turns " + remote + " away: " + cause.message());
        }
    }

    @Override
    public void abandon() {
        if (abandonAtRail != null) {
            abandonAtRail.run();
        } else if (proved == null) {
            keyring.forget(this);
            line.close();
        }
    }
}
