package io.weft.itests.shop;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Dictionary;
import java.util.Hashtable;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Flow;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;

/** Exports prices, between two services that cannot be exported. */
@Component(
        immediate = true,
        service = PriceServer.class,
        configurationPid = "io.weft.example",
        property = {
            "osgi.command.scope=shop",
            "osgi.command.function=paint",
            "osgi.command.function=amend",
            "osgi.command.function=serve",
            "osgi.command.function=updateHalfway"
        })
public final class PriceServer {
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final AtomicReference<Path> update = new AtomicReference<>();
    private final BundleContext context;
    private final String name;
    private final ServiceRegistration<?> prices;
    private final Map<String, ServiceRegistration<?>> amendable;

    @Activate
    public PriceServer(BundleContext context, Map<String, Object> configuration) {
        this.context = context;
        name = (String) configuration.get("name");
        context.registerService(Executor.class, Runnable::run, exported("*", ""));
        prices = context.registerService(
                new String[] {Prices.class.getName(), Service.class.getName()},
                new Service(),
                exported(Prices.class.getName(), "red"));
        amendable = Map.of(
                "refused", context.registerService(Runnable.class, () -> {}, exported("no.such.Interface", "")),
                "accepted", context.registerService(Runnable.class, () -> {}, exported("*", "plain")));
    }

    @SuppressWarnings("JdkObsolete")
    private Dictionary<String, Object> exported(String interfaces, String colour) {
        return new Hashtable<>(Map.of(
                "service.exported.interfaces", interfaces, "name", name, "colour", colour, ".password", "hunter2"));
    }

    public void paint(String colour) {
        prices.setProperties(exported(Prices.class.getName(), colour));
    }

    /** Exports one of two services that nobody calls, in a colour; or with the colour none, does not. */
    public void amend(String which, String colour) {
        amendable.get(which).setProperties(colour.equals("none") ? null : exported("*", colour));
    }

    /** Sends one report on a kernel socket. */
    public void serve(String host, int port, long length) throws IOException {
        var listener = new ServerSocket(port, 1, InetAddress.getByName(host));
        inThread(() -> {
            try (listener;
                    Socket socket = listener.accept();
                    InputStream report = new Service().report(length)) {
                byte[] block = new byte[128 << 10];
                for (int count; (count = report.read(block)) > 0; ) {
                    socket.getOutputStream().write(block, 0, count);
                }
                return length;
            }
        });
    }

    /** Has the next report update tcp from that jar when half of it is read. */
    public void updateHalfway(String jar) {
        update.set(Path.of(jar));
    }

    private void startUpdate() {
        Path jar = update.getAndSet(null);
        for (Bundle bundle : context.getBundles()) {
            if (jar != null && "io.weft.provider.tcp".equals(bundle.getSymbolicName())) {
                inThread(() -> {
                    bundle.update(Files.newInputStream(jar));
                    return jar;
                });
            }
        }
    }

    private static void inThread(Callable<?> task) {
        new Thread(new FutureTask<>(task)).start();
    }

    @Deactivate
    void deactivate() {
        timer.shutdownNow();
    }

    private final class Service implements Prices {
        @Override
        public Quote quote(long number) {
            var quote = new Quote();
            quote.number = number;
            quote.from = name;
            return quote;
        }

        @Override
        public Flow.Publisher<Long> ticks() {
            var ticks = new SubmissionPublisher<Long>();
            var next = new AtomicLong();
            var unused = timer.scheduleWithFixedDelay(
                    () -> {
                        if (ticks.hasSubscribers()) {
                            ticks.submit(next.getAndIncrement());
                        }
                    },
                    0,
                    5,
                    TimeUnit.MILLISECONDS);
            return ticks;
        }

        @Override
        public InputStream report(long length) {
            return new InputStream() {
                private long position;

                @Override
                public int read() {
                    return position < length ? (int) (position++ >> 20) & 0xff : -1;
                }

                @Override
                public int read(byte[] target, int offset, int most) {
                    int count = (int) Math.min(most, Math.min(length, (position | 0xfffff) + 1) - position);
                    Arrays.fill(target, offset, offset + count, (byte) (position >> 20));
                    if (position < length / 2 && position + count >= length / 2) {
                        startUpdate();
                    }
                    position += count;
                    return count == 0 ? -1 : count;
                }
            };
        }
    }
}
