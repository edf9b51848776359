package io.weft.provider.gni;

import io.weft.nativeaccess.PeerMemory;
import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.Inbox;
import io.weft.spi.Outbound;
import io.weft.spi.SharedMemory;
import io.weft.spi.support.Exchange;
import io.weft.spi.support.OneSidedBacklog;
import io.weft.spi.support.OneSidedBacklog.Outcome;
import io.weft.spi.support.OutboundQueue;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The data path of a channel that is up. It chooses each operation's protocol, and keeps operations in order. */
final class GniDataPath implements Exchange.Wire {

    private final GniDomain domain;
    private final VirtualChannel channel;
    private final Mail mail;
    private final Inbox inbox;
    private final NicPull pulls;
    private final NicAccess oneSided;
    private final Exchange exchange;
    private final Control regionAnswer = new Control(Control.REGION);

    private final OneSidedBacklog backlog;

    GniDataPath(Nic nic, VirtualChannel channel, Mail mail, Probe probe, Inbox inbox) {
        this.channel = channel;
        this.mail = mail;
        this.inbox = inbox;
        domain = nic.domain;
        pulls = new NicPull(nic, mail, probe, new PeerMemory(probe.process, SharedMemory.DATA_OFFSET), channel::attend);
        oneSided = new NicAccess(nic, mail, probe);
        exchange = new Exchange(this, inbox, domain.eagerLimit(), pulls);
        backlog = new OneSidedBacklog(exchange, this, this::access);
    }

    boolean send(Outbound operation) {
        count(operation);
        boolean over = backlog.send(operation);
        if (!backlog.isEmpty()) {
            channel.attend();
        }
        return over;
    }

    void takeOver(OutboundQueue early) {
        for (Outbound operation = early.peek(); operation != null; operation = operation.next) {
            count(operation);
        }
        backlog.takeOver(early);
        channel.attend();
    }

    private void count(Outbound operation) {
        if (operation.kind == Header.MESSAGE && exchange.announces(operation)) {
            mail.counters.rendezvous++;
        } else if (operation.kind == Header.MESSAGE) {
            mail.counters.eager++;
        }
    }

    private Outcome access(Outbound operation, boolean mayStart) {
        // An answer may be stuck behind a message that the inbox has no room for. Later messages must not wait for it.
        Outcome outcome = oneSided.step(operation, mayStart, !channel.isPaused());
        mail.counters.emulated += outcome == Outcome.DECLINED ? 1 : 0;
        return outcome;
    }

    int step() {
        return pulls.step() + backlog.pump() + (isBusy() ? 1 : 0);
    }

    /** Whether it can go on without hearing from the peer. */
    boolean isBusy() {
        return pulls.isBusy() || (!backlog.isEmpty() && !oneSided.awaitsAnswer());
    }

    boolean deliver(Header frame, ByteBuffer source, int offset) {
        if (frame.kind == Control.LOOKUP) {
            Protocol.require(frame.remoteCount == 1 && !regionAnswer.waiting, "it asked for two regions at once");
            regionAnswer.remoteCount = 0;
            domain.regions()
                    .describe(frame.remoteKey[0], inbox.countsAccesses())
                    .write(regionAnswer);
            mail.post(regionAnswer);
            return true;
        } else if (frame.kind == Control.REGION) {
            oneSided.answered(frame);
            return true;
        }
        return exchange.deliver(screened(frame), source, offset);
    }

    @Nullable
    Inbound begin(Header frame) {
        return exchange.begin(screened(frame));
    }

    private Header screened(Header frame) {
        if (domain.scalable
                && (frame.kind == Header.WRITE || frame.kind == Header.READ || frame.kind == Header.ATOMIC)) {
            domain.regions().hideDormant(frame);
        }
        return frame;
    }

    @Override
    public boolean transmit(Outbound frame) {
        return mail.post(frame);
    }

    @Override
    public void flush() {}

    void close() {
        backlog.forget();
        oneSided.abandon();
        pulls.close();
    }
}
