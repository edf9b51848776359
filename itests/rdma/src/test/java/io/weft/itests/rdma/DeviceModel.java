package io.weft.itests.rdma;

import io.weft.nativeaccess.NativeBinding;

/** The switches and the oracle of the device model, which {@code src/test/c} defines. */
public final class DeviceModel {
    public static final String PATH = System.getProperty("weft.ibverbs.library");

    static {
        NativeBinding.toSystemLibrary(DeviceModel.class, PATH, "build the module");
    }

    private DeviceModel() {}

    static native void weft_model_limit_locked_memory(long more);

    static native long weft_model_registrations();

    static native long weft_model_not_ready();

    static native void weft_model_unplug();

    static native void weft_model_fail_device();

    public static native int weft_model_encode_send(
            int opcode,
            int flags,
            int immediate,
            long address,
            int length,
            int key,
            long remoteAddress,
            int remoteKey,
            long operand,
            long comparand,
            long addressVector,
            int remoteQp,
            int qpNumber,
            int index,
            long out);

    public static native void weft_model_encode_receive(long address, int length, int key, int stride, long out);
}
