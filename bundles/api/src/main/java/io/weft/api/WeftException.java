package io.weft.api;

import org.jspecify.annotations.Nullable;

/** A call failed. The {@link #code} says how and the message says why. Immutable. */
public final class WeftException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorCode code;

    public WeftException(ErrorCode code, String message) {
        this(code, message, null);
    }

    public WeftException(ErrorCode code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    public ErrorCode code() {
        return code;
    }

    public Failure failure() {
        return new Failure(code, String.valueOf(getMessage()));
    }
}
