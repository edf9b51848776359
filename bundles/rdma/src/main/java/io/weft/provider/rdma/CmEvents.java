package io.weft.provider.rdma;

import io.weft.api.WeftException;
import io.weft.ibverbs.Cm;
import io.weft.ibverbs.CmAbi;
import io.weft.ibverbs.CmAbi.RdmaCmEvent;
import io.weft.ibverbs.CmAbi.RdmaConnParam;
import io.weft.ibverbs.CmAbi.RdmaEventChannel;
import io.weft.ibverbs.Indirect;
import io.weft.ibverbs.Struct;
import io.weft.ibverbs.VerbsErrors;
import io.weft.spi.DomainContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A domain's channel to the connection manager, which hands each event to its {@link CmId}. */
final class CmEvents {
    final long channel;
    final Map<Long, CmId> ids = new HashMap<>();

    private final Struct pointer = new Struct(Long.BYTES);
    private final EventSource source;

    CmEvents(DomainContext context) {
        channel = openChannel();
        try {
            source = new EventSource(context, Indirect.intAt(channel + RdmaEventChannel.FD), this::takeOne);
        } catch (WeftException fault) {
            Cm.rdma_destroy_event_channel(channel);
            throw fault;
        }
    }

    static long openChannel() {
        return VerbsErrors.created(
                Cm.rdma_create_event_channel(), "cannot reach the connection manager (the module rdma_ucm)");
    }

    private boolean takeOne() {
        if (Cm.rdma_get_cm_event(channel, pointer.address) != 0) {
            return false;
        }
        long address = pointer.bytes.getLong(0);
        long parameters = address + RdmaCmEvent.PARAM__CONN;
        CmEvent event = new CmEvent(
                Indirect.intAt(address + RdmaCmEvent.EVENT),
                Indirect.intAt(address + RdmaCmEvent.STATUS),
                Indirect.longAt(address + RdmaCmEvent.ID),
                CmId.dataOf(parameters),
                Indirect.unsignedByteAt(parameters + RdmaConnParam.RESPONDER_RESOURCES),
                Indirect.unsignedByteAt(parameters + RdmaConnParam.INITIATOR_DEPTH));
        boolean request = event.type() == CmAbi.RDMA_CM_EVENT_CONNECT_REQUEST;
        CmId target = ids.get(request ? Indirect.longAt(address + RdmaCmEvent.LISTEN_ID) : event.id());
        // Before it is handled, since destroying an id blocks until its events are acknowledged.
        Cm.rdma_ack_cm_event(address);
        Objects.requireNonNull(target).handler.accept(event);
        return true;
    }

    void close() {
        List.copyOf(ids.values()).forEach(CmId::close);
        source.close();
        Cm.rdma_destroy_event_channel(channel);
    }
}
