package io.weft.provider.libfabric;

import io.weft.api.ErrorCode;

/** Translates libfabric's error numbers, which are Linux's up to 255. Stateless. */
final class Errors {
    private Errors() {}

    static ErrorCode codeOf(int errno) {
        return switch (errno) {
            case 1, 13, 266 -> ErrorCode.ACCESS_DENIED; // EPERM, EACCES, FI_ENOKEY
            case 12, 23, 24, 28, 90, 105 -> ErrorCode.LIMIT; // ENOMEM, ENFILE, EMFILE, ENOSPC, EMSGSIZE, ENOBUFS
            case 22, 99 -> ErrorCode.INVALID; // EINVAL, EADDRNOTAVAIL
            case 32, 103, 104, 107, 108 ->
                ErrorCode.DISCONNECTED; // EPIPE, ECONNABORTED, ECONNRESET, ENOTCONN, ESHUTDOWN
            case 38, 95 -> ErrorCode.UNSUPPORTED; // ENOSYS, EOPNOTSUPP
            case 42 -> ErrorCode.NO_MESSAGE; // ENOMSG
            case 98 -> ErrorCode.IN_USE; // EADDRINUSE
            case 100, 101, 111, 112, 113 -> ErrorCode.UNREACHABLE; // ENETDOWN to EHOSTUNREACH
            case 110 -> ErrorCode.TIMED_OUT; // ETIMEDOUT
            case 125 -> ErrorCode.CANCELED; // ECANCELED
            case 265 -> ErrorCode.TRUNCATED; // FI_ETRUNC
            default -> ErrorCode.IO;
        };
    }
}
