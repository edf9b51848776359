package io.weft.provider.mlx5;

/** A doorbell register. With BlueFlame it has two halves, which are written in turn. */
final class FlameRegister {
    /** The bytes in each half; 0 if it has no BlueFlame. */
    final int size;

    private final long address;
    private int offset;

    FlameRegister(long address, int size) {
        this.address = address;
        this.size = size;
    }

    long next() {
        long half = address + offset;
        offset ^= size;
        return half;
    }
}
