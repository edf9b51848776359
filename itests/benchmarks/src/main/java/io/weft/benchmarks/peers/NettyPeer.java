package io.weft.benchmarks.peers;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SelectStrategy;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * Netty's native epoll with a busy wait, pooled direct buffers, void promises and frames of a fixed size. All the work
 * is on the event loop's thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
public final class NettyPeer extends ChannelInboundHandlerAdapter {
    private static final int MAX_READ = 1 << 18;

    private final Run run;
    /** Messages in one write of a stream. */
    private final int batch;

    private final ByteBuf outgoing;
    private final CompletableFuture<Boolean> finished = new CompletableFuture<>();
    private volatile boolean connected;
    private boolean pumping;
    private boolean allRoundsRan;
    private int round;
    private int count;
    private int received;
    private int sent;
    private int framePosition;
    private long sequence;
    private long roundStart;
    private long tripStart;

    private NettyPeer(Run run) {
        this.run = run;
        batch = Integer.getInteger("batch", Math.max(1, 65_536 / run.size));
        outgoing = PooledByteBufAllocator.DEFAULT.directBuffer(run.size).writeZero(run.size);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException, ExecutionException {
        Epoll.ensureAvailability();
        var peer = new NettyPeer(new Run(arguments));
        peer.start();
        System.exit(peer.finished.get() ? 0 : 1);
    }

    private void start() throws IOException, InterruptedException {
        SelectStrategy strategy = (select, hasTasks) ->
                connected ? SelectStrategy.BUSY_WAIT : hasTasks ? select.get() : SelectStrategy.SELECT;
        var loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory(0, () -> strategy));
        var initializer = new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.config()
                        .setAllocator(PooledByteBufAllocator.DEFAULT)
                        .setRecvByteBufAllocator(new FixedRecvByteBufAllocator(
                                run.pingpong ? Math.min(MAX_READ, run.size + 64) : MAX_READ))
                        // Nothing queues behind a full socket.
                        .setWriteBufferWaterMark(new WriteBufferWaterMark(1, 2))
                        .setOption(ChannelOption.TCP_NODELAY, true);
                channel.pipeline().addLast(NettyPeer.this);
                connected = true;
            }
        };
        InetAddress loopback = InetAddress.getLoopbackAddress();
        if (run.server) {
            Channel listener = new ServerBootstrap()
                    .group(loop)
                    .channel(EpollServerSocketChannel.class)
                    .childHandler(initializer)
                    .bind(loopback, 0)
                    .sync()
                    .channel();
            int port = ((InetSocketAddress) listener.localAddress()).getPort();
            run.publish("port", ByteBuffer.allocate(Integer.BYTES).putInt(port).array());
        } else {
            int port = ByteBuffer.wrap(run.await("port")).getInt();
            new Bootstrap()
                    .group(loop)
                    .channel(EpollSocketChannel.class)
                    .handler(initializer)
                    .connect(loopback, port)
                    .sync();
        }
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        beginRound(context);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (!run.server && !run.pingpong) {
            pump(context);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        int before = received;
        readFrames((ByteBuf) message);
        if (received == before) {
            return;
        }
        if (run.server && run.pingpong) {
            write(context, 1);
        } else if (run.server && received == count) {
            context.writeAndFlush(context.alloc().directBuffer(Long.BYTES).writeLongLE(0), context.voidPromise());
        } else if (run.pingpong) {
            run.roundTripsNs[before] = System.nanoTime() - tripStart;
        }
        if (received == count || (!run.server && !run.pingpong)) {
            beginRound(context);
        } else if (!run.server) {
            tripStart = System.nanoTime();
            write(context, 1);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        connected = false;
        finished.complete(allRoundsRan);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        failure.printStackTrace();
        context.close();
    }

    private void beginRound(ChannelHandlerContext context) {
        if (round == Run.ROUNDS) {
            allRoundsRan = true;
            if (!run.server) {
                run.report(System.nanoTime() - roundStart);
                context.close();
            }
            return;
        }
        count = run.count(round++);
        received = 0;
        sent = 0;
        run.pause();
        roundStart = System.nanoTime();
        tripStart = roundStart;
        if (!run.server && run.pingpong) {
            write(context, 1);
        } else if (!run.server) {
            pump(context);
        }
    }

    /** Checks the sequence number that starts each frame, and skips the rest. */
    private void readFrames(ByteBuf bytes) {
        int frameBytes = run.pingpong || run.server ? run.size : Long.BYTES;
        int at = bytes.readerIndex();
        int end = bytes.writerIndex();
        while (at < end) {
            if (framePosition == 0 && end - at >= Long.BYTES) {
                sequence = bytes.getLongLE(at);
                at += Long.BYTES;
                framePosition = Long.BYTES;
            }
            for (; framePosition < Long.BYTES && at < end; framePosition++) {
                sequence = (framePosition == 0 ? 0 : sequence) | ((bytes.getByte(at++) & 0xFFL) << (8 * framePosition));
            }
            int skipped = Math.min(frameBytes - framePosition, end - at);
            at += skipped;
            framePosition += skipped;
            if (framePosition == frameBytes) {
                Run.check(sequence, received++);
                framePosition = 0;
            }
        }
        bytes.release();
    }

    private void pump(ChannelHandlerContext context) {
        if (pumping) {
            return;
        }
        pumping = true;
        while (sent < count && context.channel().isWritable()) {
            write(context, Math.min(batch, count - sent));
        }
        pumping = false;
    }

    private void write(ChannelHandlerContext context, int messages) {
        ByteBuf bytes;
        if (messages == 1 && outgoing.refCnt() == 1) {
            // The last write is done, so its buffer serves again with no copy.
            bytes = outgoing.setIndex(0, run.size).setLongLE(0, sent++).retain();
        } else {
            bytes = context.alloc().directBuffer(messages * run.size);
            for (int i = 0; i < messages; i++) {
                bytes.writeLongLE(sent++).writeBytes(outgoing, Long.BYTES, run.size - Long.BYTES);
            }
        }
        context.writeAndFlush(bytes, context.voidPromise());
    }
}
