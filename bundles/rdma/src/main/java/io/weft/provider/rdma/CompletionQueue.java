package io.weft.provider.rdma;

import io.weft.ibverbs.Ibv;
import io.weft.ibverbs.VerbsErrors;
import io.weft.spi.Source;
import io.weft.spi.Watch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One completion queue, and the queue pairs that report to it. It polls only those that have news, so an idle one costs
 * nothing. It takes no more of them than it has entries for, and ends with the last.
 */
final class CompletionQueue implements Source, Rings.Ledgers {
    final long handle;

    private final Device device;
    private final @Nullable SharedReceives shared;
    private final Rings.Reader reader;
    private final Watch watch;
    private final int place;
    private final ArrayDeque<QueuePair> due = new ArrayDeque<>();

    // Sorted by number.
    private final List<QueuePair> members = new ArrayList<>();
    private int[] numbers = {};

    private int room;
    private int events;
    private boolean armed;
    private boolean closed;

    CompletionQueue(Device device, int entries, @Nullable SharedReceives shared) {
        this.device = device;
        this.shared = shared;
        room = entries - (shared == null ? 0 : shared.capacity);
        place = device.add(this);
        handle = Ibv.ibv_create_cq(device.verbs, entries, place, device.completionChannel, 0);
        try {
            VerbsErrors.created(handle, "cannot create a completion queue");
            reader = device.driver.attachReader(handle, entries, shared == null ? null : shared.pool);
            watch = device.context.watch(this, Source.Cost.MEMORY, null);
        } catch (RuntimeException refused) {
            destroy();
            throw refused;
        }
    }

    boolean hasRoom(int entries) {
        return !closed && room >= entries;
    }

    boolean isClosed() {
        return closed;
    }

    List<QueuePair> members() {
        return List.copyOf(members);
    }

    void add(QueuePair queues) {
        room -= queues.entries;
        members.add(~Arrays.binarySearch(numbers, queues.number), queues);
        renumber();
    }

    void remove(QueuePair queues) {
        room += members.remove(queues) ? queues.entries : 0;
        renumber();
        if (members.isEmpty()) {
            watch.close();
            destroy();
        }
    }

    private void renumber() {
        numbers = members.stream().mapToInt(member -> member.number).toArray();
    }

    private void destroy() {
        closed = true;
        device.remove(place);
        if (handle != 0) {
            Ibv.ibv_destroy_cq(handle);
        }
    }

    @Override
    public @Nullable Ledger of(int qpNumber) {
        // One that is not shared has one member. It may be of raw packets, whose arrivals name a flow in its place.
        int index = shared == null ? members.size() - 1 : Arrays.binarySearch(numbers, qpNumber);
        QueuePair queues = index < 0 ? null : members.get(index);
        if (queues == null || queues.isClosed()) {
            return null;
        }
        list(queues);
        return queues.ledger;
    }

    @Override
    public void unused(int id) {
        if (shared != null) {
            shared.repost(id);
        }
    }

    private void list(QueuePair queues) {
        if (queues.becomeDue()) {
            due.add(queues);
        }
    }

    /** Has a queue pair's owner polled at the next turn. */
    void attend(QueuePair queues) {
        list(queues);
        heat();
    }

    void heat() {
        if (!closed) {
            watch.heat();
        }
    }

    /** Enters all that has finished, and calls nobody. It ends, since nothing more is posted meanwhile. */
    void drain() {
        while (take() > 0) {
            heat();
        }
    }

    private int take() {
        int count = closed ? 0 : reader.poll(this);
        if (count < 0) {
            members.forEach(member -> member.fail(Device.QUEUE_ERROR));
        }
        return Math.max(0, count);
    }

    @Override
    public int poll() {
        int work = take();
        for (int left = due.size(); left > 0; left--) {
            work += due.remove().serve();
        }
        if (shared != null) {
            shared.ring();
        }
        return work;
    }

    @Override
    public boolean arm() {
        if (!armed && !closed) {
            armed = true;
            reader.arm(events);
        }
        return take() == 0 && due.isEmpty();
    }

    void woken() {
        events++;
        armed = false;
        heat();
    }
}
