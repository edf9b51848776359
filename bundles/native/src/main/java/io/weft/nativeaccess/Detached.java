package io.weft.nativeaccess;

import java.security.PrivilegedAction;

/**
 * Runs code that may start a long-lived thread. A new thread inherits its creator's context class loader and, before
 * Java 24, the protection domains of its stack, either of which would pin whichever provider came first. Thread-safe.
 */
final class Detached {
    private Detached() {}

    @SuppressWarnings("removal") // The only way to cut the inherited domains; from Java 24 it is a plain call.
    static <T> T call(PrivilegedAction<T> action) {
        Thread thread = Thread.currentThread();
        ClassLoader callers = thread.getContextClassLoader();
        thread.setContextClassLoader(null);
        try {
            return java.security.AccessController.doPrivileged(action);
        } finally {
            thread.setContextClassLoader(callers);
        }
    }
}
