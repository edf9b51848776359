package io.weft.provider.mlx5;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.ibverbs.Indirect;
import io.weft.ibverbs.Struct;
import io.weft.ibverbs.VerbsAbi.IbvQp;
import io.weft.ibverbs.VerbsErrors;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5Cqe64;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5WqeDataSeg;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5dvAh;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5dvCq;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5dvObj;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5dvQp;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5dvSrq;
import io.weft.provider.rdma.Rings;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes queues over from libmlx5, for one device context. */
final class Mlx5Driver implements Rings.Driver, Rings.Steering {
    /** More than an {@code mlx5dv_clock_info}, which Java does not read. */
    private static final int CLOCK_SIZE = 64;

    /** A context's queue pairs share a few registers, and must agree on whose half is next. */
    private final Map<Long, FlameRegister> registers = new HashMap<>();

    private final Struct objects = new Struct(Mlx5dvObj.SIZE);
    private final Struct qp = new Struct(Mlx5dvQp.SIZE);
    private final Struct cq = new Struct(Mlx5dvCq.SIZE);
    private final Struct srq = new Struct(Mlx5dvSrq.SIZE);
    private final Struct clock = new Struct(CLOCK_SIZE);
    private final Struct ah = new Struct(Mlx5dvAh.SIZE);

    @Override
    public Rings attach(Rings.Shape shape) {
        ByteBuffer pair = export(Mlx5Abi.MLX5DV_OBJ_QP, Mlx5dvObj.QP__IN, shape.qp(), Mlx5dvObj.QP__OUT, qp);
        int blocks = pair.getInt(Mlx5dvQp.SQ__WQE_CNT);
        int receives = pair.getInt(Mlx5dvQp.RQ__WQE_CNT);
        int stride = pair.getInt(Mlx5dvQp.RQ__STRIDE);
        require(pair.getInt(Mlx5dvQp.SQ__STRIDE) == Mlx5Abi.MLX5_SEND_WQE_BB
                && holds(blocks, shape.sends() * SendRing.mostBlocks(shape.service(), shape.inlineSize()))
                && (shape.receives() == 0 || (holds(receives, shape.receives()) && stride >= Mlx5WqeDataSeg.SIZE)));
        return new Mlx5Rings(
                pair.getLong(Mlx5dvQp.DBREC),
                registers.computeIfAbsent(
                        pair.getLong(Mlx5dvQp.BF__REG),
                        address -> new FlameRegister(address, pair.getInt(Mlx5dvQp.BF__SIZE))),
                new SendRing(
                        pair.getLong(Mlx5dvQp.SQ__BUF),
                        blocks,
                        Indirect.intAt(shape.qp() + IbvQp.QP_NUM),
                        shape.service(),
                        this::addressVector),
                new ReceiveRing(pair.getLong(Mlx5dvQp.RQ__BUF), receives, stride));
    }

    @Override
    public Rings.Reader attachReader(long handle, int entries, Rings.@Nullable Pool pool) {
        ByteBuffer queue = export(Mlx5Abi.MLX5DV_OBJ_CQ, Mlx5dvObj.CQ__IN, handle, Mlx5dvObj.CQ__OUT, cq);
        int count = queue.getInt(Mlx5dvCq.CQE_CNT);
        int size = queue.getInt(Mlx5dvCq.CQE_SIZE);
        require(holds(count, entries) && (size == Mlx5Cqe64.SIZE || size == 2 * Mlx5Cqe64.SIZE));
        return new CompletionRing(
                queue.getLong(Mlx5dvCq.BUF),
                count,
                size,
                queue.getLong(Mlx5dvCq.DBREC),
                queue.getLong(Mlx5dvCq.CQ_UAR),
                queue.getInt(Mlx5dvCq.CQN),
                (SharedRing) pool);
    }

    @Override
    public Rings.Pool attachPool(long handle, int entries) {
        ByteBuffer queue = export(Mlx5Abi.MLX5DV_OBJ_SRQ, Mlx5dvObj.SRQ__IN, handle, Mlx5dvObj.SRQ__OUT, srq);
        int tail = queue.getInt(Mlx5dvSrq.TAIL);
        require(queue.getInt(Mlx5dvSrq.STRIDE) == SharedRing.STRIDE
                && queue.getInt(Mlx5dvSrq.HEAD) == 0
                && tail >= entries);
        return new SharedRing(queue.getLong(Mlx5dvSrq.BUF), queue.getLong(Mlx5dvSrq.DBREC), tail);
    }

    @Override
    public Rings.Steering steering() {
        return this;
    }

    @Override
    public long steer(long pair, int port, byte[] mac, int vlan, InetSocketAddress destination) {
        return Doorbells.weft_mlx5_steer(
                pair, port, mac, vlan, destination.getAddress().getAddress(), destination.getPort());
    }

    @Override
    public void release(long flow) {
        Doorbells.weft_mlx5_unsteer(flow);
    }

    @Override
    public int vlanOf(String network) {
        return Doorbells.weft_mlx5_vlan(network);
    }

    @Override
    public long nanosOf(long context, long ticks) {
        return Mlx5dv.mlx5dv_get_clock_info(context, clock.address) == 0
                ? Doorbells.weft_mlx5_nanos(clock.address, ticks)
                : 0;
    }

    private static void require(boolean known) {
        if (!known) {
            throw new WeftException(ErrorCode.UNSUPPORTED, "libmlx5 laid the rings out in an unknown way; use verbs");
        }
    }

    private static boolean holds(int entries, int needed) {
        return Integer.bitCount(entries) == 1 && entries >= needed;
    }

    long addressVector(long handle) {
        return export(Mlx5Abi.MLX5DV_OBJ_AH, Mlx5dvObj.AH__IN, handle, Mlx5dvObj.AH__OUT, ah)
                .getLong(Mlx5dvAh.AV);
    }

    private ByteBuffer export(int type, int inAt, long handle, int outAt, Struct out) {
        out.cleared();
        objects.bytes.putLong(inAt, handle).putLong(outAt, out.address);
        VerbsErrors.check(Mlx5dv.mlx5dv_init_obj(objects.address, type), "libmlx5 does not export its rings");
        return out.bytes;
    }
}
