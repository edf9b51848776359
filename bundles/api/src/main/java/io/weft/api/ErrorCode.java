package io.weft.api;

/** Why a call or an operation failed. */
public enum ErrorCode {
    /** The application cancelled the operation, or closed its endpoint. */
    CANCELED,
    /** The message was longer than the receive, which holds its first bytes. */
    TRUNCATED,
    /** A peek found no message. */
    NO_MESSAGE,
    /** The key, range or right of a remote access was wrong. */
    ACCESS_DENIED,
    /** The peer rejected the connection. */
    REJECTED,
    /** Nothing answers at the address. */
    UNREACHABLE,
    /** The peer closed, died or was cut off. */
    DISCONNECTED,
    TIMED_OUT,
    /** The peer did not prove who it is, or did not accept our proof. */
    UNAUTHORIZED,
    /** The peer broke the protocol. */
    PROTOCOL,
    /** The provider was stopped, updated or removed. */
    PROVIDER_STOPPED,
    /** No provider can do what was asked, or this one cannot run here. */
    UNAVAILABLE,
    UNSUPPORTED,
    /** The request makes no sense in this state or with these settings. */
    INVALID,
    /** The handle is closed. */
    CLOSED,
    /** The handle has open children. */
    BUSY,
    /** The address or key is taken. */
    IN_USE,
    /** A stated limit was reached. */
    LIMIT,
    /** The operating system or the device failed. */
    IO
}
