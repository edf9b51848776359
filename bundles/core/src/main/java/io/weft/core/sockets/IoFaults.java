package io.weft.core.sockets;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.SocketTimeoutException;

/** Turns Weft's failures into those that code written for sockets expects. Stateless. */
final class IoFaults {
    private IoFaults() {}

    /** Makes a call of a stream that does not wait for bytes. */
    static void translating(Runnable call) throws IOException {
        try {
            call.run();
        } catch (WeftException fault) {
            throw ofTransfer(fault);
        }
    }

    static IOException ofTransfer(WeftException fault) {
        return caused(
                new SocketException(fault.code() == ErrorCode.CLOSED ? "Socket closed" : fault.getMessage()), fault);
    }

    static IOException ofSetUp(WeftException fault) {
        return switch (fault.code()) {
            case REJECTED, UNREACHABLE, UNAUTHORIZED -> caused(new ConnectException(fault.getMessage()), fault);
            case TIMED_OUT -> caused(new SocketTimeoutException(fault.getMessage()), fault);
            case IN_USE -> caused(new BindException(fault.getMessage()), fault);
            default -> ofTransfer(fault);
        };
    }

    static IOException ofListening(WeftException fault) {
        return fault.code() == ErrorCode.IO ? caused(new BindException(fault.getMessage()), fault) : ofSetUp(fault);
    }

    /** Sets the thread's interrupt again, since the exception that took it is not passed on. */
    static InterruptedIOException interrupted(int bytesTransferred) {
        Thread.currentThread().interrupt();
        var fault = new InterruptedIOException("interrupted");
        fault.bytesTransferred = bytesTransferred;
        return fault;
    }

    private static IOException caused(IOException fault, WeftException cause) {
        fault.initCause(cause);
        return fault;
    }
}
