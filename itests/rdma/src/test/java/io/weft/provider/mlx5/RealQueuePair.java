package io.weft.provider.mlx5;

import io.weft.ibverbs.Ibv;
import io.weft.ibverbs.Indirect;
import io.weft.ibverbs.Struct;
import io.weft.ibverbs.VerbsAbi;
import io.weft.ibverbs.VerbsAbi.IbvAhAttr;
import io.weft.ibverbs.VerbsAbi.IbvQp;
import io.weft.ibverbs.VerbsAbi.IbvQpInitAttr;
import io.weft.ibverbs.VerbsErrors;
import io.weft.ibverbs.VerbsLibrary;
import io.weft.itests.rdma.DeviceModel;
import io.weft.nativeaccess.Addresses;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5dvObj;
import io.weft.provider.mlx5.Mlx5Abi.Mlx5dvQp;
import io.weft.provider.rdma.Ledger;
import io.weft.provider.rdma.Rings;
import io.weft.provider.verbs.RealPosting;
import io.weft.spi.Setting;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;

/** A queue pair whose rings the real libmlx5 writes. It has failed, so the card gives each entry back unread. */
final class RealQueuePair implements AutoCloseable, Rings.Ledgers {
    static final int DEPTH = 4;
    static final int INLINE = 188;

    final Rings rings;
    final int number;
    final ByteBuffer sends;
    final ByteBuffer receives;
    final long addressHandle;
    final long window;
    final long region;

    private final VerbsLibrary library = VerbsLibrary.open(DeviceModel.SETTINGS);
    private final long context = library.openDevice("model0");
    private final long pd = Ibv.ibv_alloc_pd(context);
    private final long cq = Ibv.ibv_create_cq(context, 256, 0, 0, 0);
    private final Rings.Reader reader = RealPosting.driver().attachReader(cq, 256, null);
    private final Struct scratch = new Struct(256);
    private final long qp;

    RealQueuePair(Rings.Service service) {
        library.bindCompanion(Mlx5dv.class, Setting.text("mlx5.library", "", ""), DeviceModel.SETTINGS, "");
        scratch.cleared()
                .putLong(IbvQpInitAttr.SEND_CQ, cq)
                .putLong(IbvQpInitAttr.RECV_CQ, cq)
                .putInt(IbvQpInitAttr.CAP__MAX_SEND_WR, DEPTH)
                .putInt(IbvQpInitAttr.CAP__MAX_RECV_WR, PlainRings.ENTRIES)
                .putInt(IbvQpInitAttr.CAP__MAX_SEND_SGE, 1)
                .putInt(IbvQpInitAttr.CAP__MAX_RECV_SGE, 1)
                .putInt(IbvQpInitAttr.CAP__MAX_INLINE_DATA, INLINE)
                .putInt(
                        IbvQpInitAttr.QP_TYPE,
                        new int[] {VerbsAbi.IBV_QPT_RC, VerbsAbi.IBV_QPT_UD, VerbsAbi.IBV_QPT_RAW_PACKET}
                                [service.ordinal()]);
        qp = VerbsErrors.created(Ibv.ibv_create_qp(pd, scratch.address), "no queue pair");
        DeviceModel.weft_model_start_and_fail(qp);
        number = Indirect.intAt(qp + IbvQp.QP_NUM);
        rings = RealPosting.driver().attach(new Rings.Shape(qp, service, DEPTH, PlainRings.ENTRIES, INLINE, false));
        Struct pair = new Struct(Mlx5dvQp.SIZE);
        scratch.cleared().putLong(Mlx5dvObj.QP__IN, qp).putLong(Mlx5dvObj.QP__OUT, pair.address);
        Mlx5dv.mlx5dv_init_obj(scratch.address, Mlx5Abi.MLX5DV_OBJ_QP);
        sends = Addresses.wrap(pair.bytes.getLong(Mlx5dvQp.SQ__BUF), pair.bytes.getInt(Mlx5dvQp.SQ__WQE_CNT) * 64);
        receives = Addresses.wrap(pair.bytes.getLong(Mlx5dvQp.RQ__BUF), PlainRings.ENTRIES * 16);
        scratch.cleared()
                .putLong(IbvAhAttr.GRH__DGID + 8, 0x0123456789abcdefL)
                .put(IbvAhAttr.GRH__HOP_LIMIT, (byte) 9)
                .put(IbvAhAttr.IS_GLOBAL, (byte) 1)
                .put(IbvAhAttr.PORT_NUM, (byte) 1);
        addressHandle = Ibv.ibv_create_ah(pd, scratch.address);
        window = Ibv.ibv_alloc_mw(pd, VerbsAbi.IBV_MW_TYPE_2);
        region = Ibv.ibv_reg_mr(pd, scratch.address, 1, 0);
    }

    /** Waits until the card has given that many back. */
    void takeBack(int count) {
        for (int left = count; left > 0; LockSupport.parkNanos(10_000)) {
            left -= reader.poll(this);
        }
    }

    @Override
    public Ledger of(int qpNumber) {
        return null;
    }

    @Override
    public void unused(int id) {}

    @Override
    public void close() {
        Ibv.ibv_dereg_mr(region);
        Ibv.ibv_dealloc_mw(window);
        Ibv.ibv_destroy_ah(addressHandle);
        Ibv.ibv_destroy_qp(qp);
        Ibv.ibv_destroy_cq(cq);
        Ibv.ibv_dealloc_pd(pd);
        Ibv.ibv_close_device(context);
        library.close();
    }
}
