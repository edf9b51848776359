package io.weft.itests.rdma;

import com.sun.jna.NativeLibrary;
import io.weft.nativeaccess.NativeBinding;
import io.weft.spi.Setting;
import io.weft.spi.Settings;

/** The switches of the device model in {@code src/test/c/model}, under Debian's libraries. */
public final class DeviceModel {
    public static final String PATH = System.getProperty("weft.ibverbs.library");

    /** The defaults, with the model for every library. */
    public static final Settings SETTINGS = new Settings() {
        @Override
        public <T> T get(Setting<T> setting) {
            return setting.parse(setting.key().endsWith(".library") ? PATH : setting.defaultText());
        }
    };

    static {
        NativeBinding.toSystemLibrary(DeviceModel.class, PATH, "build the module");
    }

    private DeviceModel() {}

    /** The options that put another JVM on a build of the model. */
    static String optionsFor(Object model) {
        return "-Dweft.ibverbs.library=" + model + " -Dweft.rdmacm.library=" + model;
    }

    /** One of the variables that {@code model.h} lists for tests, less its prefix. */
    static long read(String variable) {
        return NativeLibrary.getInstance(PATH)
                .getGlobalVariableAddress("weft_model_" + variable)
                .getLong(0);
    }

    static native void weft_model_limit_locked_memory(long more);

    static native void weft_model_lose_refusals(int loses);

    static native void weft_model_reuse_numbers(int reuses);

    static native long weft_model_completion_queues();

    static native void weft_model_unplug();

    static native void weft_model_fail_device();

    static native long weft_model_exposed_bytes();

    static native void weft_model_lay_cable();

    static native void weft_model_tag_cable(int vlan);

    static native void weft_model_inject_frame(byte[] frame, int length);

    public static native void weft_model_start_and_fail(long qp);
}
