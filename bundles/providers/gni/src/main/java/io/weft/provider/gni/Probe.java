package io.weft.provider.gni;

import io.weft.spi.Header;
import io.weft.spi.support.Protocol;
import org.jspecify.annotations.Nullable;

/**
 * What a channel finds out about its peer by gets: whether it lives, which uGNI tells in no other way, and whether its
 * private memory can be read. A {@link Control#HELLO} or {@link Control#WELCOME} introduces its sender:
 *
 * <pre>
 *           address             key
 * range 0   of a sample word    the process id
 * range 1   handle, low word    handle, high word
 * </pre>
 */
final class Probe {
    private static final int PROCESS = (int) ProcessHandle.current().pid();

    /** Whether it is time to ask again if the peer lives. */
    boolean due;
    /** Whether puts and gets reach memory that is not an allocation. A container may deny it to the software uGNI. */
    boolean reachesAll;
    /** The peer's process, if it is on this node; otherwise 0. */
    int process;

    private final Nic nic;
    private final Mail mail;
    private @Nullable Post post;
    private boolean sampling;

    Probe(Nic nic, Mail mail) {
        this.nic = nic;
        this.mail = mail;
    }

    static Control introduce(Nic nic, Control frame) {
        Registration sample = nic.transmitter.sample;
        frame.addRemote(sample.start, 0, PROCESS);
        frame.addRemote(sample.handleLow, 0, sample.handleHigh);
        return frame;
    }

    void meet(Header introduction, boolean sameNode) {
        Protocol.require(introduction.remoteCount == 2, "it did not introduce itself");
        process = sameNode ? (int) introduction.remoteKey[0] : 0;
        if (nic.domain.context.settings().get(GniSettings.PROCESS_COPY)) {
            abandon();
            sampling = true;
            get(introduction.remoteAddress[0], introduction.remoteAddress[1], introduction.remoteKey[1]);
            step();
        }
    }

    private void get(long address, long handleLow, long handleHigh) {
        post = nic.transmitter
                .take()
                .describe(mail.ep, Post.FMA_GET, address, handleLow, handleHigh, Ugni.GET_ALIGNMENT)
                .start(0, mail.counters);
    }

    void step() {
        if (due && post == null) {
            due = false;
            get(mail.remote.address(), mail.remote.handleLow(), mail.remote.handleHigh());
        }
        Post.Outcome outcome = post == null ? Post.Outcome.PENDING : post.advance();
        if (outcome == Post.Outcome.PENDING) {
            return;
        }
        abandon();
        if (sampling) {
            sampling = false;
            reachesAll = outcome == Post.Outcome.DONE;
        } else if (outcome != Post.Outcome.DONE) {
            mail.cut();
        }
    }

    /** Asks at once, as after a transfer that failed. */
    boolean findsPeerGone() {
        due = true;
        step();
        return mail.isCut();
    }

    boolean isBusy() {
        return post != null;
    }

    void abandon() {
        if (post != null) {
            post.release();
            post = null;
        }
    }
}
