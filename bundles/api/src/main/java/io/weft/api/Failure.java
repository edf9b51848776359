package io.weft.api;

/**
 * A failure as a value. Immutable.
 *
 * @param code what kind of failure it is
 * @param message the cause, for a person
 */
public record Failure(ErrorCode code, String message) {
    public WeftException toException() {
        return new WeftException(code, message);
    }

    @Override
    public String toString() {
        return code + ": " + message;
    }
}
