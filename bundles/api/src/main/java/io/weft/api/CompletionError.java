package io.weft.api;

/**
 * An operation that failed. Immutable.
 *
 * @param failure why
 * @param context what was given at the post; 0 for an injected operation
 * @param flags bits of {@link CompletionFlags}
 * @param length bytes placed in a truncated receive; otherwise 0
 * @param messageLength the true length of a truncated message; otherwise 0
 * @param tag the message's tag, or the receive's if none matched
 * @param data the remote completion data of a truncated message
 * @param peer the sender or the destination; {@link ReceiveContext#ANY_PEER} if there is none
 * @param offset where the receive starts in its buffer
 */
public record CompletionError(
        Failure failure,
        long context,
        int flags,
        int length,
        int messageLength,
        long tag,
        long data,
        long peer,
        int offset) {
    public ErrorCode code() {
        return failure.code();
    }
}
