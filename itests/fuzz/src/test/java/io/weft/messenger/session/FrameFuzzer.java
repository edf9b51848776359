package io.weft.messenger.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Views;
import io.weft.api.WaitSet;
import io.weft.api.WeftException;
import io.weft.itests.fuzz.Fuzzing;
import io.weft.messenger.Message;
import io.weft.messenger.MessengerOptions;
import io.weft.messenger.threads.Lane;
import io.weft.messenger.threads.QueueReaders;
import io.weft.messenger.threads.Threads;
import io.weft.messenger.threads.Troubles;
import io.weft.messenger.wire.Batches;
import io.weft.messenger.wire.Blocks;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.Pieces;
import io.weft.messenger.wire.Terms;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;

/**
 * Plays terms and frames to a messenger's session, through stand-ins for its endpoint and views. The session may end only
 * for a breach of the protocol, must take memory in proportion to what came, and must complete every future.
 */
public final class FrameFuzzer {
    private static final MessengerOptions OPTIONS = MessengerOptions.defaults().withQueue(8, 150_000);
    private static final Terms TERMS = new Terms(OPTIONS.messageSize(), 8, 150_000, 1 << 20);
    private static final Address PEER = Address.parse("weft://127.0.0.1:1");
    private static final Threads THREADS = new Threads(new Troubles(Thread.currentThread()));
    private static final int TAGS = 6;

    // The numbers of the kinds.
    private static final int REQUEST = 1;
    private static final int GIVE_UP = 7;
    private static final int ASK = 9;
    private static final int GRANT = 10;
    private static final int KINDS = 22;
    private static final Set<Integer> MESSAGES = Set.of(0, 1, 12, 13, 20);
    private static final Set<Integer> ANSWERS = Set.of(2, 3, 4, 5, 6, 8, 21);
    private static final Set<Integer> IN_PARTS = Set.of(20, 21);
    private static final Set<Integer> TEXTS = Set.of(3, 4, 5, 6, 8, 14, 17);

    private final Handlers handlers = new Handlers();
    private final CompletableFuture<Failure> down = new CompletableFuture<>();
    private final List<CompletableFuture<?>> futures = new ArrayList<>();
    private final BlockingQueue<Long> inFlight = new LinkedBlockingQueue<>();
    private final Lane sideBySide = new Lane(THREADS, 1, 1);
    private final Pieces pieces;
    private final ConnectedPeer session;
    private int missing;
    private boolean tableIsNext;
    private long lastTheirs;
    private long lastOurs;
    private long lastAnswered;

    private FrameFuzzer(Terms terms) {
        handlers.downListeners.add((peer, failure) -> down.complete(failure));
        handlers.respondTo(0, Message::bytes, null);
        handlers.respondTo(1, one -> new CompletableFuture<>(), null);
        handlers.respondTo(2, one -> new CompletableFuture<>(), sideBySide);
        handlers.respondTo(3, one -> new byte[200_000], sideBySide);
        handlers.view(4, (peer, bytes) -> {});
        pieces = new Pieces(new Blocks(
                standIn(Domain.class, (name, given) -> {
                    throw new WeftException(ErrorCode.LIMIT, "it allocates nothing");
                }),
                THREADS));
        var endpoint = standIn(Endpoint.class, (name, given) -> !name.equals("send") || inFlight.add((Long) given[4]));
        var shared = new Shared(
                OPTIONS,
                handlers,
                new Topics(OPTIONS, pieces),
                THREADS,
                new QueueReaders(
                        standIn(QueueReaders.Queues.class, (name, given) -> 0),
                        standIn(WaitSet.class, (name, given) -> null),
                        THREADS),
                pieces,
                new Batches(null),
                new Room(1 << 20),
                new Linger(OPTIONS),
                ended -> {});
        session = new ConnectedPeer(endpoint, 256, PEER, terms, shared);
    }

    private static <T> T standIn(Class<T> type, BiFunction<String, Object[], Object> answer) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, given) -> answer.apply(method.getName(), given)));
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) {
        Terms agreed;
        try {
            agreed = TERMS.agree(Fuzzing.damage(data, TERMS.encode()));
        } catch (WeftException refused) {
            assertThat(refused.code()).isEqualTo(ErrorCode.PROTOCOL);
            return;
        }
        new FrameFuzzer(agreed).play(data);
    }

    private void play(FuzzedDataProvider data) {
        session.start(null);
        futures.add(session.subscribe("topic", (peer, bytes) -> {}, cause -> {}));
        for (int step = 0; step < 64 && data.remainingBytes() > 0 && session.isUp(); step++) {
            switch (data.consumeInt(0, 4)) {
                case 0 -> request(Fuzzing.size(data));
                case 1 -> {
                    // The lock keeps out a writer that is still posting it.
                    synchronized (session) {
                        Optional.ofNullable(inFlight.poll()).ifPresent(context -> pieces.completed(context, null));
                    }
                }
                default -> receive(data);
            }
        }
        session.end(new Failure(ErrorCode.DISCONNECTED, "the input is over"));
        assertThat(THREADS.troubles.areWaiting()).as("a step threw").isFalse();
        assertThat(down.join().code()).isIn(ErrorCode.PROTOCOL, ErrorCode.DISCONNECTED);
        // A future or a thread that never ends is a timeout to Jazzer.
        futures.forEach(future -> future.handle((reply, fault) -> 0).join());
        while (!session.isQuiet() || !sideBySide.isIdle()) {
            LockSupport.parkNanos(20_000);
        }
        pieces.blocks().close();
    }

    private void request(int size) {
        CompletableFuture<byte[]> future = session.request(0, new byte[size]);
        futures.add(future);
        lastOurs += future.isDone() ? 0 : 1;
    }

    private void receive(FuzzedDataProvider data) {
        byte[] bytes;
        if (missing > 0) {
            bytes = new byte[data.consumeBoolean() ? missing : data.consumeInt(0, 100)];
            if (tableIsNext) {
                putTable(data, ByteBuffer.wrap(bytes), missing);
            }
            tableIsNext = false;
            missing -= bytes.length;
        } else {
            bytes = Fuzzing.damage(data, batch(data));
        }
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        session.received(standIn(Views.class, (name, given) -> switch (name) {
            case "size" -> 1;
            case "bytes" -> ByteBuffer.wrap(bytes);
            default -> null;
        }));
        // Classes that load on the way count too.
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(OPTIONS.messageSize() / 2);
    }

    private byte[] batch(FuzzedDataProvider data) {
        ByteBuffer batch = ByteBuffer.allocate(Frame.BATCH_SIZE);
        for (int frames = data.consumeInt(1, 2); frames > 0; frames--) {
            int kind = data.consumeInt(0, KINDS - 1);
            kind = ANSWERS.contains(kind) && lastAnswered == lastOurs ? REQUEST : kind;
            long id = MESSAGES.contains(kind)
                    ? ++lastTheirs
                    : ANSWERS.contains(kind)
                            ? ++lastAnswered
                            : kind == GIVE_UP ? lastTheirs - data.consumeInt(0, 2) : 0;
            long tag = kind == ASK
                    ? (long) Fuzzing.size(data) << Integer.SIZE | 100_000
                    : kind == GRANT ? 100_000 : data.consumeInt(0, TAGS - 1);
            int length = TEXTS.contains(kind)
                    ? 10
                    : !MESSAGES.contains(kind) && !ANSWERS.contains(kind)
                            ? 0
                            : Fuzzing.oneIn(data, 16) ? 70_000 : Fuzzing.size(data);
            batch.putInt(Fuzzing.twist(data, kind))
                    .putInt(Fuzzing.twist(data, length))
                    .putLong(Fuzzing.twist(data, id))
                    .putLong(Fuzzing.twist(data, tag));
            if (!Frame.isInline(length)) {
                missing = length;
                tableIsNext = IN_PARTS.contains(kind);
                break;
            } else if (IN_PARTS.contains(kind)) {
                putTable(data, batch.slice(), length);
            }
            batch.position(batch.position() + length);
        }
        return Arrays.copyOf(batch.array(), batch.position());
    }

    /** Cuts a frame of that length in two, if there is room to say so. */
    private static void putTable(FuzzedDataProvider data, ByteBuffer target, int length) {
        int bytes = length - 3 * Integer.BYTES;
        if (bytes >= 0 && target.remaining() >= 3 * Integer.BYTES) {
            int first = data.consumeInt(0, bytes);
            target.putInt(Fuzzing.twist(data, 2))
                    .putInt(Fuzzing.twist(data, first))
                    .putInt(bytes - first);
        }
    }
}
