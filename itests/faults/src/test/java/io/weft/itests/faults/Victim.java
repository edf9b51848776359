package io.weft.itests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.Address;
import io.weft.api.CompletionLevel;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.Event;
import io.weft.api.EventQueue;
import io.weft.api.Handle;
import io.weft.api.Hints;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.api.RegionOptions;
import io.weft.api.Weft;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The endpoint that a fuzzer's input is played to. It has receives and a region, each between guard bytes, and
 * operations pending to the fuzzer. Closing it checks that it lived, ended each of them once, and kept within them.
 */
public final class Victim implements AutoCloseable {
    /** The key of the region, whose first address is 0. */
    public static final long KEY = 1;

    private static final int PLACE = 64 << 10;
    private static final int GUARD = 64;
    private static final int PLACES = 12;
    private static final byte[] INTACT = Station.content(0, GUARD);
    private static final ByteBuffer MEMORY = ByteBuffer.allocateDirect(PLACES * (PLACE + GUARD) + GUARD);
    private static final ByteBuffer LONG_MESSAGE = ByteBuffer.allocate(300_000);

    private final Domain domain;
    private final CompletionQueue completions;
    private final EventQueue events;
    private final Endpoint endpoint;
    private final MemoryRegion region;
    private final Set<Long> pending = new HashSet<>();
    private final List<Integer> guards = new ArrayList<>();

    public Victim(Hints hints) {
        domain = Weft.registry().openDomain(hints.withSetting("close.linger", "1ms"));
        completions = domain.openCompletionQueue();
        events = domain.openEventQueue();
        endpoint = domain.openEndpoint(
                EndpointOptions.defaults().withCompletions(completions).withEvents(events));
        region = domain.register(
                MEMORY,
                place(PLACE),
                PLACE,
                RegionOptions.allowing(Access.values()).withKey(KEY));
        postReceives();
    }

    public Address address() {
        return endpoint.address();
    }

    private int place(int size) {
        int start = GUARD + guards.size() / 2 * (PLACE + GUARD);
        for (int guard : new int[] {start - GUARD, start + size}) {
            MEMORY.put(guard, INTACT);
            guards.add(guard);
        }
        return start;
    }

    private void post(Operation operation) {
        long context = pending.size() + 1L;
        assertThat(endpoint.post(operation.context(context))).isTrue();
        pending.add(context);
    }

    private void postReceives() {
        post(new Operation()
                .receive(Endpoint.ANY_PEER)
                .buffer(MEMORY, place(10), 10)
                .tag(1));
        post(new Operation()
                .receive(Endpoint.ANY_PEER)
                .buffer(MEMORY, place(PLACE), PLACE)
                .ignore(1));
        post(new Operation().receive(Endpoint.ANY_PEER).buffer(MEMORY, place(100), 100));
    }

    /** Waits for the fuzzer to connect, and starts operations for it to answer. */
    public void engage() throws InterruptedException {
        long peer = Station.await(endpoint, Event.PeerUp.class).peer();
        post(new Operation()
                .send(peer)
                .buffer(LONG_MESSAGE, 0, LONG_MESSAGE.capacity())
                .tag(1));
        post(new Operation().read(peer).buffer(MEMORY, place(8), 8).remote(0, 8, KEY));
        post(new Operation().write(peer).buffer(LONG_MESSAGE, 0, 8).remote(0, 8, KEY));
        post(new Operation().send(peer).completeAt(CompletionLevel.DELIVERY));
    }

    /** On tcp, a message that waits for its receive holds up all behind it, the end of the stream included. */
    public void receiveAnything(int messages) {
        for (int i = 0; i < messages; i++) {
            post(new Operation().receive(Endpoint.ANY_PEER));
            post(new Operation().receive(Endpoint.ANY_PEER).ignore(-1));
        }
    }

    /** The fuzzer has hung up, which the endpoint must notice whatever came before. */
    public void awaitDeparture() throws InterruptedException {
        Station.await(endpoint, Event.PeerDown.class);
    }

    @Override
    public void close() {
        postReceives();
        endpoint.close();
        Completions batch = completions.newBatch(1);
        for (int count; (count = completions.poll(batch)) != 0; ) {
            long context = count < 0 ? completions.readError().context() : batch.context(0);
            // A peer's write with data has the context 0.
            assertThat(context == 0 || pending.remove(context))
                    .as("operation %d ends once", context)
                    .isTrue();
        }
        assertThat(pending).as("operations that never ended").isEmpty();
        for (Event event; (event = events.poll()) != null; ) {
            assertThat(event).isNotInstanceOf(Event.Ended.class);
        }
        for (int guard : guards) {
            assertThat(MEMORY.slice(guard, GUARD).mismatch(ByteBuffer.wrap(INTACT)))
                    .as("guard at %d", guard)
                    .isEqualTo(-1);
        }
        List.of(region, events, completions, domain).forEach(Handle::close);
    }
}
