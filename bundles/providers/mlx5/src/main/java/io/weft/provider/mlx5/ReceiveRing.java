package io.weft.provider.mlx5;

import io.weft.nativeaccess.Addresses;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5WqeDataSeg;
import io.weft.provider.rdma.Extent;
import io.weft.spi.Segments;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes receives: each is a list of data segments, which an invalid key ends unless it fills its entry. */
final class ReceiveRing {
    private static final Extent END = new Extent();

    static {
        END.key = Mlx5Abi.MLX5_INVALID_LKEY;
    }

    private final ByteBuffer ring;
    private final int stride;
    private final @Nullable ByteBuffer[] buffers;
    private final int[] offsets;
    private final int[] lengths;
    private int posted;
    private int finished;

    ReceiveRing(long address, int entries, int stride) {
        this.stride = stride;
        ring = Addresses.wrap(address, entries * stride).order(ByteOrder.BIG_ENDIAN);
        buffers = new ByteBuffer[entries];
        offsets = new int[entries];
        lengths = new int[entries];
    }

    void add(Extent target) {
        int index = posted++ & (offsets.length - 1);
        buffers[index] = target.buffer;
        offsets[index] = target.offset;
        lengths[index] = target.length;
        int used = target.length == 0 ? 0 : SendRing.putData(ring, index * stride, target);
        if (used + Mlx5WqeDataSeg.SIZE <= stride) {
            SendRing.putData(ring, index * stride + used, END);
        }
    }

    int posted() {
        return posted;
    }

    /** Gives the oldest receive a message that the card put in its completion. Returns false if it is too long. */
    boolean scatter(ByteBuffer source, int at, int length) {
        int index = finished & (offsets.length - 1);
        if (length > lengths[index]) {
            return false;
        }
        Segments.copy(source, at, Objects.requireNonNull(buffers[index]), offsets[index], length);
        return true;
    }

    void finishOldest() {
        buffers[finished++ & (offsets.length - 1)] = null;
    }
}
