package io.weft.provider.gni;

import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.Inbox;
import io.weft.spi.Outbound;
import io.weft.spi.support.Exchange;
import io.weft.spi.support.OutboundQueue;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The data path of a channel that is up. It chooses each operation's protocol, and keeps operations in order. */
final class Pipe implements Exchange.Wire {
    private static final int STEPS_PER_POLL = 16;

    private final GniDomain domain;
    private final VirtualChannel channel;
    private final Mail mail;
    private final Inbox inbox;
    private final Pulls pulls;
    private final OneSided oneSided;
    private final Exchange exchange;
    private final Control regionAnswer = new Control(Control.REGION);
    private final RemoteRegion described = new RemoteRegion();

    /** Operations that wait their turn: behind a one-sided access, or since before the channel was up. */
    private final OutboundQueue backlog = new OutboundQueue();

    Pipe(Nic nic, VirtualChannel channel, Mail mail, Probe probe, Inbox inbox) {
        this.channel = channel;
        this.mail = mail;
        this.inbox = inbox;
        domain = nic.domain;
        pulls = new Pulls(nic, mail, probe, channel::attend);
        oneSided = new OneSided(nic, mail, probe);
        exchange = new Exchange(this, inbox, domain.eagerLimit(), pulls);
    }

    boolean send(Outbound operation) {
        if (backlog.isEmpty()) {
            OneSided.Outcome outcome = attempt(operation);
            if (outcome != OneSided.Outcome.UNFINISHED) {
                return finish(operation, outcome);
            }
        }
        sendLater(operation);
        return false;
    }

    void sendLater(Outbound operation) {
        backlog.add(operation);
        channel.attend();
    }

    private OneSided.Outcome attempt(Outbound operation) {
        if (operation.kind == Header.MESSAGE) {
            return OneSided.Outcome.DECLINED;
        }
        // An answer may be stuck behind a message that the inbox has no room for, and later messages must not wait for
        // it.
        return oneSided.step(operation, !exchange.hasRemoteAccesses(), !channel.isPaused());
    }

    /** Returns true if the operation is over. */
    private boolean finish(Outbound operation, OneSided.Outcome outcome) {
        if (outcome == OneSided.Outcome.FINISHED) {
            boolean notifies = operation.failure == null && operation.has(Header.HAS_DATA);
            if (notifies) {
                exchange.sendWritten(operation);
            }
            return !notifies;
        }
        if (operation.kind != Header.MESSAGE) {
            mail.counters.emulated++;
        } else if (exchange.announces(operation)) {
            mail.counters.rendezvous++;
        } else {
            mail.counters.eager++;
        }
        if (exchange.passes(operation)) {
            return mail.send(operation);
        }
        exchange.send(operation);
        return false;
    }

    int step() {
        int work = pulls.step();
        for (int steps = 0; steps < STEPS_PER_POLL && !backlog.isEmpty(); steps++) {
            Outbound operation = Objects.requireNonNull(backlog.peek());
            OneSided.Outcome outcome = attempt(operation);
            if (outcome == OneSided.Outcome.UNFINISHED) {
                return work + (oneSided.awaitsAnswer() ? 0 : 1);
            }
            work++;
            backlog.poll();
            if (finish(operation, outcome)) {
                operation.complete();
            }
        }
        return work;
    }

    /** Whether it can go on without hearing from the peer. */
    boolean isBusy() {
        return pulls.isBusy() || (!backlog.isEmpty() && !oneSided.awaitsAnswer());
    }

    boolean deliver(Header frame, ByteBuffer source, int offset) {
        if (frame.kind == Control.LOOKUP) {
            Protocol.require(frame.remoteCount == 1 && !regionAnswer.waiting, "it asked for two regions at once");
            domain.regions().describe(frame.remoteKey[0], inbox.countsAccesses(), described);
            regionAnswer.remoteCount = 0;
            described.write(regionAnswer);
            mail.send(regionAnswer);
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
        return mail.send(frame);
    }

    @Override
    public void flush() {}

    void close() {
        backlog.clear();
        oneSided.abandon();
        pulls.close();
    }
}
