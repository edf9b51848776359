package io.weft.provider.efa.efadv;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.ibverbs.Struct;
import io.weft.ibverbs.VerbsAbi;
import io.weft.ibverbs.VerbsAbi.IbvWc;
import io.weft.ibverbs.VerbsErrors;
import io.weft.nativeaccess.Addresses;
import io.weft.nativeaccess.KnownAddresses;
import io.weft.nativeaccess.Readiness;
import io.weft.provider.efa.device.Device;
import io.weft.provider.efa.device.Path;
import io.weft.provider.efa.device.RawAddress;
import io.weft.provider.efa.device.Rdma;
import io.weft.provider.efa.device.Registration;
import io.weft.spi.Source;
import io.weft.spi.Watch;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One endpoint on an EFA device: it sorts the queue pair's completions. Used under the gate. */
final class EfadvDevice implements Device, Rdma, Source {
    private static final int COMPLETIONS_PER_POLL = 32;
    private static final int REMEMBERED_PEERS = 1024;

    private static final int GID_SIZE = 16;
    private static final int NAMED = -1;

    // The device's own status codes.
    private static final int BAD_ADDRESS = 7;
    private static final int BAD_QUEUE_PAIR = 9;
    private static final int UNRESPONSIVE = 13;
    private static final int UNREACHABLE = 15;

    /** One id of the queue pair's work: a receive, a packet on its way out, or a read or write. */
    private static final class Slot {
        final int id;

        @Nullable
        EfadvPath path;

        @Nullable
        Work work;

        int length;
        int sequence;
        boolean repeat;
        boolean written;
        int data;

        /** The sender's queue pair, if the device did not say on which host it is. */
        int unnamed;

        Slot(int id) {
            this.id = id;
        }
    }

    final QueuePair queuePair;
    final WorkBatch batch;
    final Hosts hosts;
    final int packetSize;
    final Duration longestBackoff;

    private final EfadvLayer layer;
    private final Owner owner;
    private final RawAddress address;
    private final Slot[] slots;
    private final ArrayDeque<Slot> freePackets = new ArrayDeque<>();
    private final ArrayDeque<Slot> freeWork = new ArrayDeque<>();

    /** Arrivals that the owner does not accept yet. Once these are all the receives, the device holds senders back. */
    private final ArrayDeque<Slot> held = new ArrayDeque<>();

    private final ArrayDeque<EfadvPath> starved = new ArrayDeque<>();

    /** Peers whose queue pair's number has passed to another, so that their late packets displace nobody. */
    private final Set<RawAddress> replaced = new LinkedHashSet<>();

    private final Struct completions = new Struct(COMPLETIONS_PER_POLL * IbvWc.SIZE);
    private final Struct senders = new Struct(COMPLETIONS_PER_POLL * GID_SIZE);
    private final KnownAddresses addresses = new KnownAddresses();
    private final WorkBatch accesses;

    /** Reads and writes that a stopped queue pair gave back, to be done again once it has given back all. */
    private final ArrayDeque<Slot> flushed = new ArrayDeque<>(1);

    private final Watch watch;
    private final @Nullable Readiness readiness;

    /** Completions that were fetched while arming, and are still to be sorted. */
    private int fetched;

    private int unnamedSender = NAMED;
    private boolean resumed;
    private boolean closed;

    EfadvDevice(EfadvLayer layer, Owner owner) {
        this.layer = layer;
        this.owner = owner;
        packetSize = layer.adapter.packetSize();
        longestBackoff = layer.context.settings().get(EfadvLayer.LONGEST_BACKOFF);
        hosts = new Hosts(layer);
        queuePair = new QueuePair(layer);
        batch = new WorkBatch(queuePair, queuePair::handle);
        accesses = new WorkBatch(queuePair, queuePair::accessHandle);
        String gid = layer.adapter.gid();
        address = new RawAddress(
                HexFormat.fromHexDigitsToLong(gid, 0, gid.length() / 2),
                HexFormat.fromHexDigitsToLong(gid, gid.length() / 2, gid.length()),
                queuePair.number(),
                queuePair.queueKey);
        int packets = queuePair.receiveSlots + queuePair.sendSlots;
        slots = IntStream.range(0, packets + queuePair.rdmaDepth)
                .mapToObj(Slot::new)
                .toArray(Slot[]::new);
        freePackets.addAll(Arrays.asList(slots).subList(queuePair.receiveSlots, packets));
        freeWork.addAll(Arrays.asList(slots).subList(packets, slots.length));
        watch = layer.context.watch(this, Source.Cost.MEMORY, null);
        try {
            int descriptor = queuePair.descriptor();
            readiness = descriptor < 0 ? null : Readiness.of(descriptor, watch::signal);
        } catch (RuntimeException fault) {
            watch.close();
            queuePair.close();
            throw fault;
        }
    }

    @Override
    public Address address() {
        return address.toAddress();
    }

    @Override
    public RawAddress rawAddress() {
        return address;
    }

    @Override
    public Path pathTo(Address peer) {
        RawAddress remote = RawAddress.of(peer);
        if (replaced.contains(remote) || remote.connectionId() == 0) {
            throw new WeftException(ErrorCode.UNREACHABLE, "the endpoint " + peer + " has gone");
        }
        return pathTo(remote);
    }

    @Override
    public @Nullable Path pathFrom(@Nullable Path arrivedOn, RawAddress origin) {
        return replaced.contains(origin) || origin.connectionId() == 0 ? null : pathTo(origin);
    }

    private EfadvPath pathTo(RawAddress remote) {
        EfadvPath known = hosts.find(remote);
        if (known != null && known.remote.equals(remote)) {
            return known;
        }
        EfadvPath path = new EfadvPath(this, layer, remote, hosts.acquire(remote));
        if (known != null) {
            replaced.add(known.remote);
            if (replaced.size() > REMEMBERED_PEERS) {
                replaced.remove(replaced.iterator().next());
            }
            fail(
                    known,
                    new Failure(ErrorCode.DISCONNECTED, known.address() + " has been replaced by " + path.address()));
        }
        path.host.setPath(remote.queuePair(), path);
        return path;
    }

    private void fail(EfadvPath path, Failure cause) {
        if (!path.isClosed()) {
            path.close();
            owner.broken(path, cause);
        }
    }

    /**
     * Whether a path that holds so many slots gets another. If not, it advances when one returns. The device keeps the
     * packets of a silent host for long, so no path holds more than are left, and the last eighth go to those with none.
     */
    boolean hasSlotFor(EfadvPath path, int holding) {
        int free = freePackets.size();
        if (free == 0 && !path.starved) {
            path.starved = true;
            starved.addLast(path);
        }
        return holding < free && (holding == 0 || free > queuePair.sendSlots / 8);
    }

    /** Puts a packet in the batch, and returns the offset of its slot. */
    int post(EfadvPath path, int sequence, int length, boolean repeat) {
        Slot slot = freePackets.removeLast();
        slot.path = path;
        slot.sequence = sequence;
        slot.length = length;
        slot.repeat = repeat;
        batch.addSend(slot.id, path, length);
        watch.heat();
        return queuePair.offsetOf(slot.id);
    }

    void advance(EfadvPath path) {
        path.resend();
        if (!path.isClosed()) {
            owner.advanced(path);
        }
    }

    @Override
    public int poll() {
        if (refusal() != 0) {
            throw VerbsErrors.failure("the device refused work", refusal());
        }
        int work = resumed ? presentHeld() : 0;
        int count = fetched > 0 ? fetched : queuePair.poll(completions, senders, COMPLETIONS_PER_POLL);
        fetched = 0;
        for (int index = 0; index < count && !closed; index++) {
            completed(completions.bytes, index);
        }
        if (!closed && !flushed.isEmpty() && flushed.size() + freeWork.size() == queuePair.rdmaDepth) {
            repeatFlushed();
        }
        flush();
        queuePair.postReceives();
        return work + count;
    }

    private int refusal() {
        return batch.error() != 0 ? batch.error() : accesses.error();
    }

    void flush() {
        batch.post();
        accesses.post();
    }

    private void repeatFlushed() {
        queuePair.renewAccesses();
        for (Slot slot; !closed && (slot = flushed.poll()) != null; ) {
            EfadvPath path = Objects.requireNonNull(slot.path);
            if (path.isClosed()) {
                returned(slot, VerbsAbi.IBV_WC_WR_FLUSH_ERR, 0);
            } else {
                accesses.addRdma(slot.id, path, Objects.requireNonNull(slot.work));
            }
        }
    }

    private void completed(ByteBuffer completion, int index) {
        int at = index * IbvWc.SIZE;
        Slot slot = slots[(int) completion.getLong(at + IbvWc.WR_ID)];
        int status = completion.getInt(at + IbvWc.STATUS);
        if (slot.work != null && status == VerbsAbi.IBV_WC_WR_FLUSH_ERR) {
            flushed.add(slot);
        } else if (slot.id >= queuePair.receiveSlots) {
            returned(slot, status, completion.getInt(at + IbvWc.VENDOR_ERR));
        } else if (status == VerbsAbi.IBV_WC_WR_FLUSH_ERR) {
            throw VerbsErrors.ofCompletion(status).toException();
        } else if (status != VerbsAbi.IBV_WC_SUCCESS) {
            queuePair.recycle(slot.id);
        } else {
            findSender(
                    slot, completion.getChar(at + IbvWc.SLID), completion.getInt(at + IbvWc.SRC_QP), index * GID_SIZE);
            slot.length = completion.getInt(at + IbvWc.BYTE_LEN);
            slot.written = completion.getInt(at + IbvWc.OPCODE) == VerbsAbi.IBV_WC_RECV_RDMA_WITH_IMM;
            // C libfabric passes the value as it is, not in network order.
            slot.data = completion.getInt(at + IbvWc.IMM_DATA);
            present(slot);
        }
    }

    /** For a while after an address handle is made, the device may not name it. */
    private void findSender(Slot slot, int handleNumber, int sender, int gidAt) {
        slot.path = hosts.find(handleNumber, sender);
        slot.unnamed = NAMED;
        if (handleNumber == Hosts.NO_NUMBER) {
            long high = Long.reverseBytes(senders.bytes.getLong(gidAt));
            long low = Long.reverseBytes(senders.bytes.getLong(gidAt + Long.BYTES));
            slot.path = hosts.find(new RawAddress(high, low, sender, 0));
            slot.unnamed = (high | low) == 0 ? sender : NAMED;
        }
    }

    @Override
    public boolean mayBeSender(Path path) {
        return ((EfadvPath) path).remote.queuePair() == unnamedSender;
    }

    private boolean present(Slot slot) {
        EfadvPath path = slot.path != null && slot.path.isClosed() ? null : slot.path;
        if (path != null && !owner.accepts(path)) {
            held.addLast(slot);
            return false;
        }
        slot.path = null;
        if (!slot.written) {
            unnamedSender = slot.unnamed;
            owner.received(path, queuePair.packets, queuePair.offsetOf(slot.id), slot.length);
        } else if (path != null) {
            owner.written(path, slot.length, slot.data);
        }
        queuePair.recycle(slot.id);
        return true;
    }

    private int presentHeld() {
        resumed = false;
        int presented = 0;
        for (int left = held.size(); left > 0 && !closed; left--) {
            presented += present(held.removeFirst()) ? 1 : 0;
        }
        // One of them may have been what the others were waiting behind.
        resumed |= presented > 0 && !held.isEmpty();
        return presented;
    }

    private void returned(Slot slot, int status, int deviceStatus) {
        EfadvPath path = Objects.requireNonNull(slot.path);
        Work work = slot.work;
        slot.path = null;
        slot.work = null;
        Failure failure = null;
        if (status == VerbsAbi.IBV_WC_SUCCESS) {
            if (work == null) {
                path.packetArrived(slot.sequence, slot.repeat);
            }
        } else if (status == VerbsAbi.IBV_WC_RNR_RETRY_EXC_ERR && work == null && !path.isClosed()) {
            path.notReady(slot.sequence, queuePair.offsetOf(slot.id), slot.length, slot.repeat);
        } else {
            failure = explain(path, status, deviceStatus);
            if (work == null || failure.code() != ErrorCode.ACCESS_DENIED) {
                fail(path, failure);
            }
        }
        (work == null ? freePackets : freeWork).addLast(slot);
        path.returned(work == null);
        if (work != null) {
            work.returned(failure);
            return;
        }
        while (!starved.isEmpty() && !freePackets.isEmpty()) {
            EfadvPath waiting = starved.removeFirst();
            waiting.starved = false;
            advance(waiting);
        }
        advance(path);
    }

    private static Failure explain(EfadvPath path, int status, int deviceStatus) {
        return switch (deviceStatus) {
            // An older libefa calls this a general error.
            case BAD_ADDRESS -> VerbsErrors.ofCompletion(VerbsAbi.IBV_WC_REM_ACCESS_ERR);
            case BAD_QUEUE_PAIR -> new Failure(ErrorCode.DISCONNECTED, "the endpoint " + path.address() + " has gone");
            case UNRESPONSIVE, UNREACHABLE ->
                new Failure(
                        ErrorCode.UNREACHABLE,
                        "the device of " + path.address() + " does not answer; if it is up, check that the security"
                                + " group allows all traffic to and from itself");
            default -> VerbsErrors.ofCompletion(status);
        };
    }

    @Override
    public boolean arm() {
        flush();
        if (readiness == null || resumed || fetched > 0 || refusal() != 0) {
            return false;
        }
        queuePair.requestNotification();
        readiness.arm();
        fetched = queuePair.poll(completions, senders, COMPLETIONS_PER_POLL);
        return fetched == 0;
    }

    @Override
    public void resume() {
        if (!held.isEmpty()) {
            resumed = true;
            watch.heat();
        }
    }

    @Override
    public @Nullable Rdma rdma() {
        return layer.adapter.reads() ? this : null;
    }

    @Override
    public boolean writes() {
        return layer.adapter.writes();
    }

    @Override
    public int largestWork() {
        return layer.adapter.largestRdma();
    }

    @Override
    public int generation() {
        return layer.adapter.part();
    }

    @Override
    public boolean takesUnsolicitedWrites() {
        return layer.adapter.unsolicitedWrites();
    }

    @Override
    public boolean isAllocated(ByteBuffer buffer, int offset, int length) {
        return layer.context.allocationAt(addresses.of(buffer) + offset, length) != null;
    }

    @Override
    public boolean register(Path user, ByteBuffer buffer, int offset, int length, Use use, Registration answer) {
        int access = switch (use) {
            case LOCAL_SOURCE -> 0;
            case LOCAL_TARGET -> VerbsAbi.IBV_ACCESS_LOCAL_WRITE;
            case REMOTE_SOURCE -> VerbsAbi.IBV_ACCESS_REMOTE_READ;
        };
        long start = Addresses.of(buffer) + offset;
        if (use == Use.REMOTE_SOURCE) {
            // The device has no memory windows, and copying an allocation's bytes costs less than registering them.
            return !isAllocated(buffer, offset, length) && layer.register(start, length, access, answer);
        }
        return layer.kept.lend(user, start, length, answer) || layer.register(start, length, access, answer);
    }

    @Override
    public void release(Registration registration) {
        KeptRegistrations.takeBack(registration, false);
        EfadvLayer.release(registration);
    }

    @Override
    public void revoke(Registration registration) {
        KeptRegistrations.takeBack(registration, true);
        EfadvLayer.release(registration);
    }

    @Override
    public boolean start(Path path, Work work) {
        Slot slot = flushed.isEmpty() ? freeWork.pollLast() : null;
        if (slot == null) {
            return false;
        }
        EfadvPath own = (EfadvPath) path;
        slot.path = own;
        slot.work = work;
        own.rdmaStarted();
        accesses.addRdma(slot.id, own, work);
        watch.heat();
        return true;
    }

    @Override
    public @Nullable String nameOnThisHost(Address endpoint) {
        boolean here = endpoint.port() == Address.NO_PORT
                && layer.library.adapters().stream()
                        .anyMatch(adapter -> endpoint.host().startsWith(adapter.gid()));
        return here ? endpoint.host() : null;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        watch.close();
        if (readiness != null) {
            readiness.close();
        }
        queuePair.close();
        hosts.close();
    }
}
