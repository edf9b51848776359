package io.weft.provider.gni;

import io.weft.api.WeftException;
import io.weft.nativeaccess.NativeBinding;
import org.jspecify.annotations.Nullable;

/** The library that the {@link Ugni} calls go to: Cray's, or the software one in this bundle's fragment. Thread-safe. */
final class Backend implements AutoCloseable {
    private static final String FRAGMENT = "weft_ugni";

    /** The software library's one addition to the ABI. Calls on different NICs may run at once. */
    static final class Addition {
        private Addition() {}

        static native int weft_ugni_back(long nic, long handle, int descriptor, long base);
    }

    /** Empty for the software library. */
    final String library;

    private final NativeBinding calls;
    private final @Nullable NativeBinding addition;

    Backend(String library) {
        this.library = library;
        calls = isSoftware()
                ? NativeBinding.toFragment(Ugni.class, FRAGMENT)
                : NativeBinding.toSystemLibrary(
                        Ugni.class,
                        library,
                        "set gni.library to Cray's libugni.so, or leave it empty for the software uGNI");
        try {
            // A second copy, which is harmless: the library has no state outside the objects that it is given.
            addition = isSoftware() ? NativeBinding.toFragment(Addition.class, FRAGMENT) : null;
        } catch (WeftException fault) {
            calls.close();
            throw fault;
        }
    }

    boolean isSoftware() {
        return library.isEmpty();
    }

    @Override
    public String toString() {
        return isSoftware() ? "software uGNI, on one host" : "Cray's uGNI at " + library + ", untested";
    }

    @Override
    public void close() {
        calls.close();
        if (addition != null) {
            addition.close();
        }
    }
}
