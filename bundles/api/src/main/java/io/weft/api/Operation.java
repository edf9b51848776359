package io.weft.api;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The general form of an operation: a descriptor to fill, post and fill again, with no allocation. Each verb, such as
 * {@link #send}, clears all that came before. Not thread-safe.
 *
 * <pre>{@code
 * endpoint.post(op.send(peer).buffer(head, 0, 16).buffer(body, 0, n).tag(7).data(42).context(1));
 * endpoint.post(op.receive(ANY_PEER).buffer(pool, 0, 1 << 20).multi(4096).context(2));
 * endpoint.post(op.atomic(peer, SUM, INT64).buffer(one, 0, 8).result(old, 0).remote(address, 8, key));
 * }</pre>
 */
public final class Operation {
    public static final int MAX_SEGMENTS = 8;
    public static final int MAX_REMOTE_SEGMENTS = 4;

    // The bits of modifiers().
    public static final int TAGGED = 1;
    public static final int DATA = 1 << 1;
    public static final int INJECT = 1 << 2;
    public static final int SILENT = 1 << 3;
    public static final int FENCE = 1 << 4;
    public static final int MULTI = 1 << 5;
    public static final int PEEK = 1 << 6;
    public static final int CLAIM = 1 << 7;
    public static final int DISCARD = 1 << 8;
    public static final int TRANSMIT_COMPLETE = 1 << 9;
    public static final int DELIVERY_COMPLETE = 1 << 10;
    public static final int TRIGGERED = 1 << 11;
    public static final int COMPARE = 1 << 12;
    public static final int RESULT = 1 << 13;

    /** The verbs. */
    public enum Kind {
        SEND,
        RECEIVE,
        WRITE,
        READ,
        ATOMIC
    }

    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    /** What a plain message has no use for. Kept apart, so that a window of operations fits the nearest cache. */
    private static final class Details {
        /** Stands for those of an operation that has set none, and is never written. */
        static final Details UNSET = new Details();

        final ByteBuffer[] buffers = new ByteBuffer[MAX_SEGMENTS];
        final int[] offsets = new int[MAX_SEGMENTS];
        final int[] lengths = new int[MAX_SEGMENTS];
        final long[] remoteAddresses = new long[MAX_REMOTE_SEGMENTS];
        final int[] remoteLengths = new int[MAX_REMOTE_SEGMENTS];
        final long[] remoteKeys = new long[MAX_REMOTE_SEGMENTS];
        int minFree;
        AtomicOp atomicOp = AtomicOp.SUM;
        Datatype datatype = Datatype.INT64;
        ByteBuffer compareBuffer = EMPTY;
        int compareOffset;
        ByteBuffer resultBuffer = EMPTY;
        int resultOffset;

        @Nullable
        Counter trigger;

        long threshold;
    }

    private ByteBuffer firstBuffer = EMPTY;
    private int firstOffset;
    private int firstLength;
    private Kind kind = Kind.SEND;
    private int modifiers;
    private byte segments;
    private byte remoteSegments;
    private long peer = ReceiveContext.ANY_PEER;
    private long context;
    private long tag;
    private long ignore;
    private long data;
    private Details details = Details.UNSET;

    /** Starts to describe a message. With no buffer, it is empty. */
    public Operation send(long destination) {
        return start(Kind.SEND, destination);
    }

    /** Starts to describe a receive from one peer, or from {@link ReceiveContext#ANY_PEER}. */
    public Operation receive(long source) {
        return start(Kind.RECEIVE, source);
    }

    /** Starts to describe a write. The remote ranges must be as long in all as the buffers. */
    public Operation write(long target) {
        return start(Kind.WRITE, target);
    }

    /** Starts to describe a read. The remote ranges must be as long in all as the buffers. */
    public Operation read(long target) {
        return start(Kind.READ, target);
    }

    /** Starts to describe an atomic operation on each element of the remote ranges. The buffers hold the operands. */
    public Operation atomic(long target, AtomicOp op, Datatype type) {
        ownDetails().atomicOp = op;
        ownDetails().datatype = type;
        return start(Kind.ATOMIC, target);
    }

    private Operation start(Kind verb, long other) {
        kind = verb;
        peer = other;
        modifiers = 0;
        segments = 0;
        remoteSegments = 0;
        context = 0;
        tag = 0;
        ignore = 0;
        data = 0;
        return this;
    }

    @SuppressWarnings("ReferenceEquality")
    private Details ownDetails() {
        if (details == Details.UNSET) {
            details = new Details();
        }
        return details;
    }

    private Operation with(int modifier) {
        modifiers |= modifier;
        return this;
    }

    /** Adds a local buffer. */
    public Operation buffer(ByteBuffer buffer, int offset, int length) {
        if (segments == 0) {
            firstBuffer = Objects.requireNonNull(buffer);
            firstOffset = offset;
            firstLength = length;
            segments = 1;
            return this;
        } else if (segments == MAX_SEGMENTS) {
            throw new IllegalArgumentException("an operation has at most " + MAX_SEGMENTS + " buffers");
        }
        ownDetails().buffers[segments] = buffer;
        ownDetails().offsets[segments] = offset;
        ownDetails().lengths[segments++] = length;
        return this;
    }

    /** One of the local buffers. */
    public ByteBuffer buffer(int segment) {
        return segment == 0 ? firstBuffer : details.buffers[segment];
    }

    /** Adds a range of a peer's region. */
    public Operation remote(long address, int length, long key) {
        if (remoteSegments == MAX_REMOTE_SEGMENTS) {
            throw new IllegalArgumentException("an operation has at most " + MAX_REMOTE_SEGMENTS + " remote ranges");
        }
        if (length < 0) {
            throw new IllegalArgumentException("a remote range cannot be " + length + " bytes long");
        }
        ownDetails().remoteAddresses[remoteSegments] = address;
        ownDetails().remoteLengths[remoteSegments] = length;
        ownDetails().remoteKeys[remoteSegments++] = key;
        return this;
    }

    /** Sets the value that comes back in the completion. */
    public Operation context(long value) {
        context = value;
        return this;
    }

    public long context() {
        return context;
    }

    /** Makes a send or receive tagged. */
    public Operation tag(long value) {
        tag = value;
        return with(TAGGED);
    }

    public long tag() {
        return tag;
    }

    /** Sets the bits of the tag that a receive does not compare. */
    public Operation ignore(long mask) {
        ignore = mask;
        return with(TAGGED);
    }

    public long ignore() {
        return ignore;
    }

    /** Gives a send or write a value for the target's completion. */
    public Operation data(long value) {
        data = value;
        return with(DATA);
    }

    public long data() {
        return data;
    }

    /** Frees the buffers of a small send, write or atomic when the post returns. It still completes, unless silent. */
    public Operation inject() {
        return with(INJECT);
    }

    /** Makes no completion on success: selective completion. Counters still count it, and errors are still reported. */
    public Operation silent() {
        return with(SILENT);
    }

    /** Holds this operation, and all later ones to the peer, until all earlier ones to the peer have completed. */
    public Operation fence() {
        return with(FENCE);
    }

    /** Sets what the completion of a send or write promises. */
    public Operation completeAt(CompletionLevel level) {
        modifiers &= ~(TRANSMIT_COMPLETE | DELIVERY_COMPLETE);
        return switch (level) {
            case INJECT -> this;
            case TRANSMIT -> with(TRANSMIT_COMPLETE);
            case DELIVERY -> with(DELIVERY_COMPLETE);
        };
    }

    /** Holds a send, write, read or atomic until the counter's successes and errors together reach a threshold. */
    public Operation after(Counter counter, long count) {
        ownDetails().trigger = counter;
        ownDetails().threshold = count;
        return with(TRIGGERED);
    }

    /**
     * Lets an untagged receive's one buffer take message after message, each with a completion, until fewer than
     * {@code leastFree} bytes are left, which is 1 or more. A message longer than what is left is truncated.
     */
    public Operation multi(int leastFree) {
        ownDetails().minFree = leastFree;
        return with(MULTI);
    }

    /** Makes a tagged receive report a waiting message without taking it, or else fail with {@code NO_MESSAGE}. */
    public Operation peek() {
        return with(PEEK | TAGGED);
    }

    /** With {@link #peek}, sets the message aside under the context. Alone, receives the message so set aside. */
    public Operation claim() {
        return with(CLAIM | TAGGED);
    }

    /** With {@link #peek} or {@link #claim}, drops the message. */
    public Operation discard() {
        return with(DISCARD | TAGGED);
    }

    /** Gives an atomic swap its comparands: as many bytes as the remote ranges. */
    public Operation compare(ByteBuffer buffer, int offset) {
        ownDetails().compareBuffer = buffer;
        ownDetails().compareOffset = offset;
        return with(COMPARE);
    }

    /** Makes an atomic operation fetch the old values: as many bytes as the remote ranges. */
    public Operation result(ByteBuffer buffer, int offset) {
        ownDetails().resultBuffer = buffer;
        ownDetails().resultOffset = offset;
        return with(RESULT);
    }

    public Kind kind() {
        return kind;
    }

    /** Which of the optional parts were given, as bits such as {@link #TAGGED}. */
    public int modifiers() {
        return modifiers;
    }

    public long peer() {
        return peer;
    }

    public int segments() {
        return segments;
    }

    public int offset(int segment) {
        return segment == 0 ? firstOffset : details.offsets[segment];
    }

    public int length(int segment) {
        return segment == 0 ? firstLength : details.lengths[segment];
    }

    public int remoteSegments() {
        return remoteSegments;
    }

    public long remoteAddress(int segment) {
        return details.remoteAddresses[segment];
    }

    public int remoteLength(int segment) {
        return details.remoteLengths[segment];
    }

    public long remoteKey(int segment) {
        return details.remoteKeys[segment];
    }

    public int minFree() {
        return details.minFree;
    }

    public AtomicOp atomicOp() {
        return details.atomicOp;
    }

    public Datatype datatype() {
        return details.datatype;
    }

    public ByteBuffer compareBuffer() {
        return details.compareBuffer;
    }

    public int compareOffset() {
        return details.compareOffset;
    }

    public ByteBuffer resultBuffer() {
        return details.resultBuffer;
    }

    public int resultOffset() {
        return details.resultOffset;
    }

    public @Nullable Counter trigger() {
        return details.trigger;
    }

    public long threshold() {
        return details.threshold;
    }
}
