package io.weft.benchmarks.peers;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.openucx.jucx.UcxUtils;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpRequestParams;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;
import org.openucx.jucx.ucs.UcsConstants;

/** JUCX's tagged calls on raw addresses of registered memory, with receives posted ahead and no callbacks. Not thread-safe. */
public final class JucxPeer {
    private static final long TAG = 1;

    private final Run run;
    private final UcpWorker worker;
    private final UcpEndpoint endpoint;
    private final int window;
    private final int stride;
    private final UcpRequest[] pending;
    private final Registered outgoing;
    private final Registered incoming;

    private record Registered(ByteBuffer buffer, long address, UcpRequestParams parameters) {
        static Registered of(UcpContext context, int bytes) {
            ByteBuffer buffer =
                    ByteBuffer.allocateDirect(bytes + 8192).alignedSlice(4096).order(ByteOrder.nativeOrder());
            return new Registered(
                    buffer,
                    UcxUtils.getAddress(buffer),
                    new UcpRequestParams()
                            .setMemoryType(UcsConstants.MEMORY_TYPE.UCS_MEMORY_TYPE_HOST)
                            .setMemoryHandle(context.registerMemory(buffer)));
        }
    }

    private JucxPeer(Run run) throws IOException, InterruptedException {
        this.run = run;
        stride = (run.size + 63) & ~63;
        window = run.pingpong ? 1 : Integer.highestOneBit(Math.max(2, Math.min(64, (1 << 20) / run.size)));
        pending = new UcpRequest[window];
        var context = new UcpContext(new UcpParams().requestTagFeature().setEstimatedNumEps(1));
        worker = context.newWorker(new UcpWorkerParams());
        ByteBuffer address = worker.getAddress();
        byte[] ours = new byte[address.remaining()];
        address.get(ours);
        run.publish(run.server ? "server" : "client", ours);
        byte[] theirs = run.await(run.server ? "client" : "server");
        endpoint = worker.newEndpoint(new UcpEndpointParams()
                .setUcpAddress(
                        ByteBuffer.allocateDirect(theirs.length).put(theirs).flip()));
        outgoing = Registered.of(context, window * stride);
        incoming = Registered.of(context, window * stride);
    }

    public static void main(String[] arguments) throws Exception {
        new JucxPeer(new Run(arguments)).runRounds();
    }

    private void runRounds() throws Exception {
        long elapsedNs = 0;
        for (int round = 0; round < Run.ROUNDS; round++) {
            run.pause();
            int count = run.count(round);
            long start = System.nanoTime();
            if (run.server && run.pingpong) {
                pong(count);
            } else if (run.server) {
                sink(count);
            } else if (run.pingpong) {
                ping(count);
            } else {
                stream(count);
            }
            elapsedNs = System.nanoTime() - start;
        }
        // One more message keeps each side there until the other has finished.
        if (run.server) {
            await(receive(0));
        } else {
            run.report(elapsedNs);
            await(send(0, Long.BYTES, -1));
            run.pause();
        }
    }

    private void ping(int count) throws Exception {
        for (int i = 0; i < count; i++) {
            UcpRequest reply = receive(0);
            long start = System.nanoTime();
            await(send(0, run.size, i));
            await(reply);
            run.roundTripsNs[i] = System.nanoTime() - start;
            Run.check(incoming.buffer.getLong(0), i);
        }
    }

    private void pong(int count) throws Exception {
        UcpRequest request = receive(0);
        for (int i = 0; i < count; i++) {
            await(request);
            UcpRequest reply = send(0, run.size, incoming.buffer.getLong(0));
            if (i + 1 < count) {
                request = receive(0);
            }
            await(reply);
        }
    }

    private void stream(int count) throws Exception {
        UcpRequest acknowledgement = receive(0);
        for (int i = 0; i < count; i++) {
            int slot = i & (window - 1);
            if (i >= window) {
                await(pending[slot]);
            }
            pending[slot] = send(slot, run.size, i);
        }
        for (int slot = 0; slot < Math.min(count, window); slot++) {
            await(pending[slot]);
        }
        await(acknowledgement);
        Run.check(incoming.buffer.getLong(0), count);
    }

    private void sink(int count) throws Exception {
        for (int slot = 0; slot < Math.min(count, window); slot++) {
            pending[slot] = receive(slot);
        }
        for (int i = 0; i < count; i++) {
            int slot = i & (window - 1);
            await(pending[slot]);
            Run.check(incoming.buffer.getLong(slot * stride), i);
            if (i + window < count) {
                pending[slot] = receive(slot);
            }
        }
        await(send(0, Long.BYTES, count));
    }

    private UcpRequest send(int slot, int length, long sequence) {
        int offset = slot * stride;
        outgoing.buffer.putLong(offset, sequence);
        return endpoint.sendTaggedNonBlocking(outgoing.address + offset, length, TAG, null, outgoing.parameters);
    }

    private UcpRequest receive(int slot) {
        int offset = slot * stride;
        return worker.recvTaggedNonBlocking(incoming.address + offset, run.size, TAG, -1L, null, incoming.parameters);
    }

    private void await(UcpRequest request) throws Exception {
        while (!request.isCompleted()) {
            worker.progress();
        }
        if (request.getStatus() != 0) {
            throw new IllegalStateException("a request failed with status " + request.getStatus());
        }
    }
}
