package io.weft.provider.gni;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.nativeaccess.Libc;
import io.weft.nativeaccess.Readiness;
import io.weft.spi.DomainContext;
import io.weft.spi.Source;
import io.weft.spi.Watch;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The datagrams of one {@link Cdm}, and its wake-ups. Wildcards take what comes; each letter that leaves has an endpoint
 * of its own until the peer has taken it.
 */
final class Datagrams implements Source {
    private static final int WILDCARDS = 4;
    private static final int LETTERS_POSTED = 128;
    private static final int PER_POLL = 32;
    private static final int MAX_SIZE = 128;

    // The states of a posted datagram.
    private static final int PENDING = 0;
    private static final int COMPLETED = 1;
    private static final int TIMED_OUT = 3;
    private static final int TERMINATED = 4;
    private static final int HALF_DONE = 5;

    private static final int F_SETFL = 4;
    private static final int O_NONBLOCK = 0x800;

    private record Letter(GniAddress to, Greeting greeting, long deadline, Consumer<@Nullable Failure> onEnd) {}

    /** A posted datagram, whose id is its index. Without a letter, it is a wildcard. */
    private static final class Slot {
        final Scratch memory = new Scratch(2 * MAX_SIZE);
        final ByteBuffer arrived = memory.bytes.slice(MAX_SIZE, MAX_SIZE).order(ByteOrder.LITTLE_ENDIAN);
        long ep;

        @Nullable
        Letter letter;
    }

    /** The completion channel, whose descriptor ends the sleep. */
    final long channel;

    private final DomainContext context;
    private final Cdm cdm;
    private final Consumer<Greeting> reader;
    private final Runnable onEvent;
    private final Watch watch;
    private final List<Slot> slots = new ArrayList<>();
    private final ArrayDeque<Letter> queued = new ArrayDeque<>();
    private @Nullable Readiness readiness;

    /** The last argument runs when a completion queue on the channel has an event. */
    Datagrams(DomainContext context, Cdm cdm, Consumer<Greeting> reader, Runnable onEvent) {
        this.context = context;
        this.cdm = cdm;
        this.reader = reader;
        this.onEvent = onEvent;
        channel = cdm.out.handle(Ugni.GNI_CompChanCreate(cdm.nic, cdm.out.address), "make a completion channel");
        watch = context.watch(this, Cost.RARE, null);
        try {
            int descriptor = (int) cdm.out.handle(Ugni.GNI_CompChanFd(channel, cdm.out.address), "give a descriptor");
            Libc.fcntl(descriptor, F_SETFL, O_NONBLOCK);
            readiness = Readiness.of(descriptor, watch::signal);
            for (int id = 0; id < WILDCARDS; id++) {
                Slot slot = new Slot();
                slot.ep = cdm.openEndpoint(0, null);
                slots.add(slot);
                Ugni.check(post(id, 0), "post a datagram");
            }
        } catch (WeftException fault) {
            close();
            throw fault;
        }
    }

    private int post(int id, int length) {
        Slot slot = slots.get(id);
        slot.arrived.putLong(0, 0);
        long address = slot.memory.address;
        return Ugni.GNI_EpPostDataWId(slot.ep, address, (short) length, address + MAX_SIZE, (short) MAX_SIZE, id);
    }

    int backlog() {
        return queued.size();
    }

    /**
     * Sends at the next poll, and later tells why it failed, or null once it is taken. A letter that nobody has taken
     * after the time is dropped without a word.
     */
    void send(GniAddress to, Greeting greeting, Duration time, Consumer<@Nullable Failure> onEnd) {
        queued.add(new Letter(to, greeting, System.nanoTime() + time.toNanos(), onEnd));
        watch.heat();
    }

    /** Cray's library gives no wake-up for a datagram, and neither library gives one when a retry may succeed. */
    void tick() {
        watch.heat();
    }

    @Override
    public int poll() {
        int work = 0;
        if (Ugni.GNI_CompChanGetEvent(channel, cdm.out.address) == Ugni.SUCCESS) {
            onEvent.run();
            work++;
        }
        work += postLetters();
        for (int i = 0; i < PER_POLL && readiness != null; i++) {
            if (Ugni.GNI_PostDataProbeById(cdm.nic, cdm.out.address) != Ugni.SUCCESS
                    || !finish((int) cdm.out.bytes.getLong(0))) {
                break;
            }
            work++;
        }
        return work;
    }

    private int postLetters() {
        long now = System.nanoTime();
        int posted = 0;
        int untried = queued.size();
        for (int id = WILDCARDS; id < WILDCARDS + LETTERS_POSTED && (id < slots.size() || untried > 0); id++) {
            if (id == slots.size()) {
                slots.add(new Slot());
            }
            Slot slot = slots.get(id);
            if (slot.letter != null && now - slot.letter.deadline() > 0) {
                clear(slot);
            }
            for (; slot.letter == null && untried > 0; untried--) {
                Letter letter = queued.remove();
                posted += now - letter.deadline() > 0 ? 0 : postLetter(id, letter);
            }
        }
        return posted;
    }

    private int postLetter(int id, Letter letter) {
        Slot slot = slots.get(id);
        // Aries takes one datagram at a time for each peer.
        if (slots.stream()
                .anyMatch(other -> other.letter != null && other.letter.to().equals(letter.to()))) {
            queued.add(letter);
            return 0;
        }
        try {
            slot.ep = cdm.openEndpoint(0, letter.to());
            slot.letter = letter;
            letter.greeting().write(slot.memory.bytes);
            Ugni.check(post(id, Greeting.SIZE), "post a datagram");
        } catch (WeftException fault) {
            clear(slot);
            letter.onEnd().accept(fault.failure());
        }
        return 1;
    }

    /** Returns whether there may be more to do at once. */
    private boolean finish(int id) {
        Slot slot = slots.get(id);
        long out = cdm.out.address;
        Ugni.check(
                Ugni.GNI_EpPostDataTestById(slot.ep, id, out, out + Integer.BYTES, out + Long.BYTES),
                "test a datagram");
        int state = cdm.out.bytes.getInt(0);
        if (state == PENDING || state == HALF_DONE) {
            return false;
        }
        // Two letters that cross are swapped for each other, so a letter too can bring a greeting.
        Greeting greeting =
                state == COMPLETED ? Greeting.read(slot.arrived, cdm.out.bytes.getInt(Integer.BYTES)) : null;
        Letter letter = slot.letter;
        if (letter == null) {
            Ugni.check(post(id, 0), "post a datagram");
        } else {
            clear(slot);
            if (state == TIMED_OUT) {
                context.timer(() -> send(letter)).schedule(TimeUnit.MILLISECONDS.toNanos(10));
            } else {
                letter.onEnd().accept(state == COMPLETED ? null : undelivered(letter.to(), state));
            }
        }
        if (greeting != null) {
            reader.accept(greeting);
        }
        return true;
    }

    private void send(Letter again) {
        queued.add(again);
        watch.heat();
    }

    private static Failure undelivered(GniAddress to, int state) {
        return state == TERMINATED
                ? new Failure(ErrorCode.UNAUTHORIZED, to + " has another authorization key")
                : new Failure(ErrorCode.UNREACHABLE, "nothing of this user listens at " + to);
    }

    private static void clear(Slot slot) {
        if (slot.ep != 0) {
            Ugni.GNI_EpPostDataCancel(slot.ep);
            Ugni.GNI_EpDestroy(slot.ep);
        }
        slot.ep = 0;
        slot.letter = null;
    }

    @Override
    public boolean arm() {
        if (readiness != null) {
            readiness.arm();
        }
        return true;
    }

    void close() {
        watch.close();
        if (readiness != null) {
            readiness.close();
            readiness = null;
        }
        slots.forEach(Datagrams::clear);
        Ugni.GNI_CompChanDestroy(channel);
    }
}
