package io.weft.itests.efa;

import com.sun.jna.NativeLibrary;
import io.weft.api.Address;
import io.weft.api.Hints;
import io.weft.provider.efa.device.RawAddress;
import java.nio.file.Path;
import java.util.Locale;

/** The EFA devices of {@code src/test/c/model}. The first two do not give a sender's GID. */
enum StandIn {
    /** The first generation: no reads, no notifications, and a send waits for a receive for ever. */
    PLAIN,
    /** Of the first generation too, but it reads. */
    FIRST,
    READ,
    WRITE,
    /** It also takes unsolicited writes. */
    NEWEST;

    static final Path FOLDER = Path.of("target", "model").toAbsolutePath();

    /** The model under Debian's libefa, which is too old to write. One process loads one of the two. */
    static final String DEBIAN = FOLDER.resolve("libdebian.so").toString();

    /** Under conda-forge's. */
    static final String LIBRARY = FOLDER.resolve("libconda.so").toString();

    String device() {
        return "efa_" + name().toLowerCase(Locale.ROOT);
    }

    Hints hints() {
        return Hints.any()
                .withProvider("efa")
                .withDevice(device())
                .withSetting("efa.backend", "efadv")
                .withSetting("efa.shm", "false")
                .withSetting("ibverbs.library", LIBRARY);
    }

    /** Has this process's devices refuse to register memory of exactly that length. */
    static void refuse(long length) {
        NativeLibrary.getInstance(LIBRARY).getFunction("weft_model_refuse").invokeVoid(new Object[] {length});
    }

    /** The host of that endpoint answers nothing more; with null, all answer again. */
    static void silence(Address endpoint) {
        int key = endpoint == null ? 0 : RawAddress.of(endpoint).connectionId();
        NativeLibrary.getInstance(LIBRARY).getFunction("weft_model_silence").invokeVoid(new Object[] {key});
    }

    static long count(String what) {
        return NativeLibrary.getInstance(LIBRARY)
                .getGlobalVariableAddress("weft_model_" + what)
                .getLong(0);
    }

    static long openObjects() {
        return count("open_objects");
    }
}
