package io.weft.container;

import org.apache.felix.framework.Logger;
import org.jspecify.annotations.Nullable;

/** Keeps the framework's messages off standard output, which carries results. Thread-safe. */
final class ErrorStreamLogger extends Logger {
    @Override
    protected void doLog(int level, String message, @Nullable Throwable cause) {
        System.err.println("felix: " + message + (cause == null ? "" : ": " + cause));
    }
}
