package io.weft.ibverbs;

import io.weft.ibverbs.VerbsAbi.IbvContext;

/**
 * Direct-mapped calls of libibverbs, named as in C, while a {@link VerbsLibrary} is open. Pointers are {@code long}s.
 * One that returns a pointer fails with 0 and leaves {@link io.weft.nativeaccess.Libc#errno}; most others return the
 * error. Thread-safe.
 */
public final class Ibv {
    private Ibv() {}

    public static native long ibv_get_device_list(long countOut);

    public static native void ibv_free_device_list(long list);

    public static native String ibv_get_device_name(long device);

    public static native long ibv_open_device(long device);

    public static native int ibv_close_device(long context);

    public static native int ibv_query_device(long context, long attributesOut);

    /** The exported function, which fills the older part of a zeroed struct, up to its link layer. */
    public static native int ibv_query_port(long context, int port, long attributesOut);

    /** Returns how many entries there are, or minus an error. */
    public static native long _ibv_query_gid_table(long context, long entriesOut, long most, int flags, long entrySize);

    public static native int ibv_get_async_event(long context, long eventOut);

    public static native void ibv_ack_async_event(long event);

    public static native long ibv_alloc_pd(long context);

    public static native int ibv_dealloc_pd(long pd);

    public static native long ibv_reg_mr(long pd, long address, long length, int access);

    /** Work names the first byte by {@code alias}, which has the same offset in its page. */
    public static native long ibv_reg_mr_iova(long pd, long address, long length, long alias, int access);

    public static native int ibv_dereg_mr(long mr);

    public static native long ibv_create_comp_channel(long context);

    public static native int ibv_destroy_comp_channel(long channel);

    public static native long ibv_create_cq(long context, int entries, long cqContext, long channel, int vector);

    public static native int ibv_destroy_cq(long cq);

    public static native int ibv_get_cq_event(long channel, long cqOut, long cqContextOut);

    public static native void ibv_ack_cq_events(long cq, int count);

    public static native long ibv_create_qp(long pd, long attributes);

    public static native int ibv_modify_qp(long qp, long attributes, int mask);

    public static native int ibv_destroy_qp(long qp);

    public static native long ibv_create_srq(long pd, long attributes);

    public static native int ibv_destroy_srq(long srq);

    public static native long ibv_create_ah(long pd, long attributes);

    public static native int ibv_destroy_ah(long ah);

    // Inline in C: each is one native call, and allocates nothing.

    public static int ibv_post_send(long qp, long requests, long badOut) {
        return Indirect.weft_call_operation(qp, IbvContext.OPS__POST_SEND, requests, badOut);
    }

    public static int ibv_post_recv(long qp, long requests, long badOut) {
        return Indirect.weft_call_operation(qp, IbvContext.OPS__POST_RECV, requests, badOut);
    }

    public static int ibv_post_srq_recv(long srq, long requests, long badOut) {
        return Indirect.weft_call_operation(srq, IbvContext.OPS__POST_SRQ_RECV, requests, badOut);
    }

    /** Returns 0 if the device refuses. Only for one that has windows. */
    public static long ibv_alloc_mw(long pd, int type) {
        return Indirect.call(Indirect.longAt(Indirect.longAt(pd) + IbvContext.OPS__ALLOC_MW), pd, type, 0, 0, 0);
    }

    public static int ibv_dealloc_mw(long mw) {
        return Indirect.weft_call_operation(mw, IbvContext.OPS__DEALLOC_MW, 0, 0);
    }

    public static int ibv_poll_cq(long cq, int most, long completionsOut) {
        return Indirect.weft_call_operation(cq, IbvContext.OPS__POLL_CQ, most, completionsOut);
    }

    public static int ibv_req_notify_cq(long cq, int solicitedOnly) {
        return Indirect.weft_call_operation(cq, IbvContext.OPS__REQ_NOTIFY_CQ, solicitedOnly, 0);
    }
}
