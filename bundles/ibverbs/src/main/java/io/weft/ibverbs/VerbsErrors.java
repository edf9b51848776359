package io.weft.ibverbs;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.nativeaccess.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Turns the errors of verbs into words. Stateless. */
public final class VerbsErrors {
    private static final Pattern LOCKED_MEMORY = Pattern.compile("Max locked memory\\s+(\\S+)");

    private VerbsErrors() {}

    /** Returns the pointer that a call gave, or throws for its {@code errno}. */
    public static long created(long pointer, String what) {
        if (pointer == 0) {
            throw failure(what, Libc.errno());
        }
        return pointer;
    }

    /** Throws unless a call that returns its error, or -1 with {@code errno}, returned 0. */
    public static void check(int result, String what) {
        if (result != 0) {
            throw failure(what, result < 0 ? Libc.errno() : result);
        }
    }

    /** An exception for an error number. Queues and registrations pin memory, so a lack of it names that limit. */
    public static WeftException failure(String what, int errno) {
        String cause = what + ": " + Libc.strerror(errno);
        return switch (errno) {
            case Libc.ENOMEM, Libc.EPERM ->
                new WeftException(
                        ErrorCode.LIMIT,
                        cause + "; the locked-memory limit is " + lockedMemoryLimit()
                                + ": raise it with ulimit -l, LimitMEMLOCK= in systemd or --ulimit memlock= in Docker");
            case Libc.EMFILE -> new WeftException(ErrorCode.LIMIT, cause + "; raise the limit with ulimit -n");
            default -> new WeftException(ErrorCode.IO, cause);
        };
    }

    private static String lockedMemoryLimit() {
        try {
            var limit = LOCKED_MEMORY.matcher(Files.readString(Path.of("/proc/self/limits")));
            return limit.find() ? limit.group(1) + " bytes" : "unknown";
        } catch (IOException noProc) {
            return "unknown";
        }
    }

    /** What the status of a work completion means. */
    public static Failure ofCompletion(int status) {
        return switch (status) {
            case VerbsAbi.IBV_WC_LOC_LEN_ERR ->
                new Failure(ErrorCode.TRUNCATED, "a message was longer than its receive");
            case VerbsAbi.IBV_WC_REM_ACCESS_ERR ->
                new Failure(ErrorCode.ACCESS_DENIED, "the target has no region with that key, range and right");
            case VerbsAbi.IBV_WC_REM_INV_REQ_ERR ->
                new Failure(
                        ErrorCode.DISCONNECTED,
                        "the peer's device refused a request: its receive was too short, or an atomic was unaligned");
            case VerbsAbi.IBV_WC_WR_FLUSH_ERR -> new Failure(ErrorCode.DISCONNECTED, "the queue pair has failed");
            case VerbsAbi.IBV_WC_RETRY_EXC_ERR ->
                new Failure(ErrorCode.DISCONNECTED, "the peer's device stopped answering");
            case VerbsAbi.IBV_WC_RNR_RETRY_EXC_ERR -> new Failure(ErrorCode.TIMED_OUT, "the peer posted no receive");
            case VerbsAbi.IBV_WC_REM_OP_ERR, VerbsAbi.IBV_WC_REM_ABORT_ERR ->
                new Failure(ErrorCode.DISCONNECTED, "the peer's device could not finish a request");
            case VerbsAbi.IBV_WC_LOC_PROT_ERR, VerbsAbi.IBV_WC_LOC_ACCESS_ERR ->
                new Failure(ErrorCode.IO, "the device may not access a local buffer");
            default -> new Failure(ErrorCode.IO, "the device failed a request with status " + status);
        };
    }
}
