package io.weft.link.control;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Route;
import io.weft.api.WeftException;
import io.weft.link.credentials.Keyring;
import io.weft.link.credentials.Secret;
import io.weft.link.credentials.TlsPolicy;
import io.weft.link.rail.Paths;
import io.weft.link.rail.Terms;
import io.weft.link.sequence.Sequence;
import io.weft.link.settings.LinkSettings;
import io.weft.spi.CommonSettings;
import io.weft.spi.Connection;
import io.weft.spi.Inbox;
import io.weft.spi.Timer;
import io.weft.spi.support.ThrottledLog;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ObjLongConsumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * The life of link's channel to one peer. It outlives paths and control connections, and ends when either side closes it
 * or the peer is found dead. Used under the gate.
 */
public final class Session implements Sequence.Owner, Paths.Owner, Control.Listener, Liveness.Owner {
    private static final ThrottledLog LOG = new ThrottledLog(Session.class);

    private enum State {
        /** The first handshake is under way. */
        STARTING,
        /** It has a control connection. */
        ATTACHED,
        /** It has none, and the dialler is to make another. Its paths may go on. */
        DETACHED,
        /** The peer's process is ending, so it will not be back once the control connection ends. */
        PARTING,
        /** The peer is dead, and the paths deliver what they hold. */
        DOOMED,
        CLOSED
    }

    private final Site site;
    private final Keyring keyring;
    private final @Nullable Port port;
    private final Address peer;
    private final long id;
    private final Sequence sequence;
    private final Paths paths;
    private final Liveness liveness;
    private final RailWait railWait;
    private final Grace grace;

    /** Set during a step that a full heap could cut short, which must not leave a session that nobody owns. */
    private final Timer cleanUp;

    /** Null on the listener's side. */
    private final @Nullable Dialler dialler;

    private State state = State.STARTING;
    private @Nullable Inbox inbox;
    private @Nullable Control control;
    private @Nullable Terms terms;
    private @Nullable Route route;

    /** The peer's connection data, until the inbox is told that messages can flow. */
    private byte @Nullable [] welcome;

    /** What the peer said in the first handshake. */
    private @Nullable Introduction introduction;

    private long resumptions;
    private boolean wasRouted;
    private boolean heard;
    private boolean peerLeft;

    private Session(Site site, Keyring keyring, @Nullable Port port, Address peer, long id, boolean dials) {
        this.site = site;
        this.keyring = keyring;
        this.port = port;
        this.peer = peer;
        this.id = id;
        sequence = new Sequence(site.context(), site.windows(), this);
        paths = new Paths(
                site.context(), site.rails(), sequence, dials || port == null ? null : port.railListeners(), this);
        liveness = new Liveness(site, peer, this);
        railWait = new RailWait(site, this::giveUpOnRails);
        cleanUp = site.context().timer(() -> end(null));
        grace = new Grace(site.context(), paths::isEmpty, this::lose);
        dialler = dials ? new Dialler(site, keyring, port, this) : null;
    }

    /** Starts a session from a reliable-datagram endpoint's port, or with none a connection. */
    public static Connection dial(
            Site site, Keyring keyring, @Nullable Port port, Address peer, byte[] data, Inbox inbox) {
        if (peer.port() == Address.NO_PORT) {
            throw new WeftException(
                    ErrorCode.UNREACHABLE,
                    peer + " has no port: a peer that called through NAT or a proxy must call again");
        }
        Session session = new Session(site, keyring, port, peer, Secret.randomId(), true);
        session.bind(inbox);
        Objects.requireNonNull(session.dialler).start(data);
        return session.sequence;
    }

    static Session accepted(Site site, Keyring keyring, Port port, Address peer, long id) {
        return new Session(site, keyring, port, peer, id, false);
    }

    void bind(Inbox bound) {
        inbox = bound;
        sequence.bind(bound);
        site.sessions().add(this);
    }

    Connection channel() {
        return sequence;
    }

    public Paths paths() {
        return paths;
    }

    long id() {
        return id;
    }

    Address peer() {
        return peer;
    }

    long peerIdentity() {
        return introduction == null ? 0 : introduction.identity();
    }

    /** Whether the peer dialled it at the same address as that call, which makes one of the two a leftover. */
    boolean rivals(Introduction caller) {
        return dialler == null
                && Objects.equals(Objects.requireNonNull(introduction).dialled(), caller.dialled());
    }

    long peerSerial() {
        return Objects.requireNonNull(introduction).serial();
    }

    Secret key() {
        return Objects.requireNonNull(terms).key();
    }

    Inbox inbox() {
        return Objects.requireNonNull(inbox);
    }

    boolean isRunning() {
        return state == State.ATTACHED || state == State.DETACHED || state == State.PARTING;
    }

    private boolean isEncrypted() {
        return terms != null && terms.encrypted();
    }

    // Handshakes.

    /** The first handshake has succeeded. */
    void establish(Handshake handshake) {
        if (dialler == null) {
            cleanUp.schedule(0);
        }
        introduction = handshake.peer();
        welcome = dialler != null ? introduction.data() : Fields.NOTHING;
        if (port != null) {
            port.established(this, id, dialler != null);
        }
        liveness.start(handshake.peer().process());
        attach(handshake);
        cleanUp.cancel();
        if (port == null) {
            railWait.start(Collections.min(
                    List.of(site.setting(CommonSettings.CONNECT_TIMEOUT), site.setting(LinkSettings.RAIL_TIMEOUT))));
        }
    }

    /** Takes a new control connection. Nothing said on an old one is lost, since it is all said again. */
    void attach(Handshake handshake) {
        boolean fellSilent = control != null && dialler != null;
        if (control != null) {
            control.close();
        }
        resumptions += terms != null ? 1 : 0;
        Line line = handshake.line();
        Secret key = terms != null ? key() : handshake.transcript().derive("session", handshake.key());
        boolean sameHost =
                handshake.peer().process().sharesHostWith(site.network().self());
        terms = new Terms(id, key, line.local(), line.remote(), sameHost, handshake.encrypted());
        control = new Control(line, handshake.transcript().derive("control", key), dialler != null, paths, this);
        state = State.ATTACHED;
        heard = true;
        liveness.suspect(false);
        paths.recentlyClosed().forEach(control::pathClosed);
        paths.follow(terms, fellSilent);
        advertise();
        tellStatus(false);
    }

    @Override
    public void controlEnded(Failure cause) {
        control = null;
        if (cause.code() == ErrorCode.PROTOCOL) {
            LOG.warn("dropping " + peer + ": " + cause.message());
            lose(cause);
        } else if (state == State.PARTING) {
            doom(new Failure(ErrorCode.DISCONNECTED, peer + " is gone: its JVM has exited"));
        } else if (state == State.ATTACHED) {
            state = State.DETACHED;
            liveness.suspect(true);
            Optional.ofNullable(dialler).ifPresent(Dialler::redial);
        }
    }

    /** A plain session ends if TLS is now required. If that is only possible, a new handshake turns it on. */
    public void policyChanged(Keyring changed) {
        if (changed != keyring || !isRunning()) {
            return;
        } else if (!keyring.policy().permits(isEncrypted())) {
            lose(new Failure(
                    ErrorCode.UNAUTHORIZED,
                    isEncrypted()
                            ? "the session is under TLS, which this side's settings have turned off"
                            : "the session is plain, and this side's settings now ask for TLS"));
        } else if (!isEncrypted() && keyring.policy() == TlsPolicy.OPTIONAL && control != null) {
            control.close();
            controlEnded(new Failure(ErrorCode.DISCONNECTED, "TLS is now possible"));
        }
    }

    // Control messages.

    void advertise() {
        if (control != null && port != null && dialler == null) {
            control.advertise(port.railListeners().adverts(isEncrypted()));
        }
    }

    @Override
    public void heard() {
        heard = true;
    }

    @Override
    public void tellStatus(boolean wantsAnswer) {
        // Taken even if it cannot be sent, since a new connection starts with it.
        Sequence.Status status = sequence.status();
        if (control != null) {
            control.status(status, wantsAnswer);
        }
    }

    @Override
    public void status(Sequence.Status status, boolean wantsAnswer) {
        if (wantsAnswer) {
            tellStatus(false);
        }
        sequence.peerSaid(status);
    }

    @Override
    public boolean takeHeard() {
        boolean any = sequence.takeHeard() || heard;
        heard = false;
        return any;
    }

    @Override
    public void ask(boolean doubtsConnection) {
        tellStatus(true);
        if (control == null || doubtsConnection) {
            sequence.ask();
        }
        if (doubtsConnection && dialler != null && isRunning()) {
            dialler.redial();
        }
    }

    @Override
    public void part() {
        if (control != null) {
            control.part();
        }
    }

    @Override
    public void parting() {
        state = state == State.ATTACHED ? State.PARTING : state;
    }

    @Override
    public void goodbye(long received, long sent) {
        peerLeft = true;
        Failure left = new Failure(ErrorCode.DISCONNECTED, peer + " closed");
        // The goodbye can overtake frames that are still on a rail.
        if (sequence.peerEnded(received, sent)) {
            doom(left);
        } else {
            lose(left);
        }
    }

    @Override
    public boolean peerLeft() {
        return peerLeft;
    }

    // Paths.

    @Override
    public byte[] preamble(int rail) {
        TlsPolicy tls = isEncrypted() ? TlsPolicy.REQUIRED : TlsPolicy.OFF;
        return Greeting.of(Greeting.Purpose.RAIL, tls, peerIdentity(), rail).framed();
    }

    @Override
    public @Nullable SSLContext railTls() {
        return isEncrypted()
                ? Objects.requireNonNull(
                        Objects.requireNonNull(keyring.latest()).tls())
                : null;
    }

    @Override
    public void pathProven() {
        byte[] data = welcome;
        if (data != null) {
            welcome = null;
            inbox().connected(data);
        }
    }

    @Override
    public void pathClosed(Paths.Closed path) {
        if (sequence.path() == null) {
            railWait.lost();
        }
        if (control != null) {
            control.pathClosed(path);
        }
        grace.pathClosed();
    }

    @Override
    public void pathChosen() {
        railWait.found();
    }

    @Override
    public void routed(@Nullable Route now) {
        if (!Route.isSameRail(route, now)) {
            Journal.routed(peer, isEncrypted(), !wasRouted, now, paths::whyNone);
        }
        wasRouted = true;
        route = now;
        inbox().routed(now);
    }

    @Override
    public void awaitRail() {
        railWait.start(site.setting(LinkSettings.RAIL_TIMEOUT));
    }

    private void giveUpOnRails() {
        if (state != State.DOOMED && (sequence.hasWork() || welcome != null)) {
            lose(new Failure(ErrorCode.UNAVAILABLE, "no rail reached " + peer + " in time: " + paths.whyNone()));
        }
    }

    @Override
    public @Nullable String obstacle() {
        return sequence.path() != null ? null : state == State.STARTING ? "it is still connecting" : paths.whyNone();
    }

    // Ending.

    @Override
    public void doom(Failure cause) {
        if (state != State.DOOMED && state != State.CLOSED) {
            state = State.DOOMED;

            paths.freeze();
            Optional.ofNullable(dialler).ifPresent(Dialler::stop);
            grace.start(cause);
        }
    }

    /** Ends it now. Never called from within a path's own call. */
    @Override
    public void lose(Failure cause) {
        if (state != State.CLOSED) {
            if (peerLeft) {
                // It had accepted, though it did not wait for a rail.
                pathProven();
            }
            end(cause);
            sequence.completeAcknowledged();
            inbox().lost(cause);
        }
    }

    @Override
    public void close() {
        if (state != State.CLOSED) {
            end(null);
        }
    }

    /** The cause is null if this side closes it. */
    private void end(@Nullable Failure cause) {
        state = State.CLOSED;
        cleanUp.schedule(0);
        if (control != null) {
            control.goodbye(sequence.status().received(), sequence.goal());
            control.close();
            control = null;
        }
        Optional.ofNullable(dialler).ifPresent(Dialler::stop);
        sequence.stop();
        paths.closeAll(new Failure(ErrorCode.CLOSED, "the session is closed"));
        liveness.close();
        railWait.close();
        grace.close();
        site.sessions().remove(this);
        if (terms != null) {
            Journal.down(peer, cause == null ? "this side closed" : cause.message());
            Optional.ofNullable(port).ifPresent(own -> own.ended(this, id, cause));
        }
        cleanUp.cancel();
    }

    @Override
    public Address address() {
        if (port != null) {
            return port.address();
        }
        return Address.of(
                Site.SCHEME,
                terms != null ? terms.local() : new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    @Override
    public void report(ObjLongConsumer<String> counters) {
        counters.accept("link.swaps", Math.max(0, paths.switches() - 1));
        counters.accept("link.resumptions", resumptions);
        counters.accept("link.encrypted", isEncrypted() ? 1 : 0);
        railWait.report(counters);
    }
}
