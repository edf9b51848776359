package io.weft.link.control;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.link.credentials.Keyring;
import io.weft.link.credentials.Secret;
import io.weft.link.settings.LinkSettings;
import io.weft.spi.Timer;
import io.weft.spi.support.Backoff;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gets a dialled session its control connections. The first call is made once. Later, a proxy may be restarting, and a
 * balancer may send each call to another listener, so only nothing but refusals for {@code link.refusal.timeout} shows
 * the peer gone.
 */
final class Dialler implements Call.Caller {
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Site site;
    private final Keyring keyring;
    private final @Nullable Port port;
    private final Session session;
    private final long identity;
    private final long serial;
    private final Backoff backoff = new Backoff(FIRST_PAUSE_NANOS, FIRST_PAUSE_NANOS, LONGEST_PAUSE_NANOS);
    private final Timer pause;
    private @Nullable Call call;
    private boolean resuming;

    /** The pauses between the latest refusals. A pause of this process adds nothing to them. */
    private long refusedNanos;

    Dialler(Site site, Keyring keyring, @Nullable Port port, Session session) {
        this.site = site;
        this.keyring = keyring;
        this.port = port;
        this.session = session;
        identity = port != null ? port.identity() : Secret.randomId();
        serial = port != null ? port.nextSerial() : 0;
        pause = site.context().timer(() -> call(Greeting.Purpose.RESUME, Fields.NOTHING));
    }

    void start(byte[] data) {
        call(port != null ? Greeting.Purpose.DIAL : Greeting.Purpose.CONNECT, data);
    }

    /** Does nothing if it is at it already. */
    void redial() {
        resuming = true;
        if (call == null && !pause.isScheduled()) {
            pause.schedule(0);
        }
    }

    private void call(Greeting.Purpose purpose, byte[] data) {
        long id = session.id();
        Address peer = session.peer();
        Address listening = port == null ? null : port.address();
        HostProcess process = site.network().self();
        Call.Plan plan = new Call.Plan(
                peer.toSocketAddress(),
                Objects.requireNonNullElse(session.inbox().peerName(), peer.host()),
                purpose,
                session.peerIdentity(),
                resuming ? session.key() : null,
                socket -> new Introduction(
                        Introduction.Outcome.ACCEPTED, id, identity, process, listening, socket, peer, serial, data));
        call = new Call(site, keyring, plan, this);
    }

    @Override
    public void answered(Handshake handshake) {
        call = null;
        if (resuming) {
            refusedNanos = 0;
            backoff.reset();
            session.attach(handshake);
        } else if (handshake.peer().outcome() == Introduction.Outcome.ACCEPTED) {
            session.establish(handshake);
        } else {
            handshake.line().close();
            turnedAway(handshake.peer());
        }
    }

    private void turnedAway(Introduction answer) {
        switch (answer.outcome()) {
            case FULL -> failed(new Failure(ErrorCode.LIMIT, "it has too many peers"), true);
            case WRONG_TYPE -> failed(new Failure(ErrorCode.REJECTED, "it is another type of endpoint"), true);
            default -> {
                session.close();
                session.inbox().rejected(answer.data());
            }
        }
    }

    @Override
    public void failed(Failure cause, boolean refusal) {
        call = null;
        if (!resuming) {
            session.lose(new Failure(cause.code(), "cannot connect to " + session.peer() + ": " + cause.message()));
            return;
        }
        boolean counts = refusal && !session.paths().showLife();
        boolean longEnough = counts
                && refusedNanos >= site.setting(LinkSettings.REFUSAL_TIMEOUT).toNanos();
        pause.schedule(backoff.next());
        refusedNanos = counts && !longEnough ? refusedNanos + backoff.nanos() : 0;
        if (longEnough) {
            session.lose(new Failure(ErrorCode.DISCONNECTED, session.peer() + " is gone: " + cause.message()));
        }
    }

    void stop() {
        pause.cancel();
        if (call != null) {
            call.close();
            call = null;
        }
    }
}
