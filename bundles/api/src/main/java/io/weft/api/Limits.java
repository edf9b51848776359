package io.weft.api;

/**
 * The sizes that a provider supports; in {@link Hints}, the least that the application needs. Immutable.
 *
 * @param messageSize bytes in one send, read or write
 * @param injectSize bytes in one injected operation
 * @param segments local buffers in one operation
 * @param remoteSegments remote ranges in one read or write
 * @param remoteDataSize bytes of remote completion data that arrive, from the low end of the {@code long}
 * @param connectionDataSize bytes that connect, accept and reject can carry
 * @param atomicSize bytes of operands in one atomic operation
 */
public record Limits(
        int messageSize,
        int injectSize,
        int segments,
        int remoteSegments,
        int remoteDataSize,
        int connectionDataSize,
        int atomicSize) {
    /** Asks for nothing. */
    public static final Limits NONE = new Limits(0, 0, 0, 0, 0, 0, 0);

    /** The most that any provider supports. */
    public static final Limits FULL = new Limits(
            Integer.MAX_VALUE, 256, Operation.MAX_SEGMENTS, Operation.MAX_REMOTE_SEGMENTS, Long.BYTES, 256, 2048);

    public Limits withMessageSize(int bytes) {
        return new Limits(bytes, injectSize, segments, remoteSegments, remoteDataSize, connectionDataSize, atomicSize);
    }

    public Limits withInjectSize(int bytes) {
        return new Limits(messageSize, bytes, segments, remoteSegments, remoteDataSize, connectionDataSize, atomicSize);
    }
}
