package io.weft.itests.shop;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Flow;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.osgi.framework.ServiceReference;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/** Keeps calling each other node's prices, follows its ticks, and notes every fault. */
@Component(
        immediate = true,
        service = PriceClient.class,
        property = {
            "osgi.command.scope=shop",
            "osgi.command.function=status",
            "osgi.command.function=amended",
            "osgi.command.function=open",
            "osgi.command.function=dial",
            "osgi.command.function=read"
        })
public final class PriceClient {
    private final Map<String, Prices> servers = new ConcurrentHashMap<>();
    private final Map<String, Object> colours = new ConcurrentHashMap<>();
    private final Map<String, Long> quotes = new ConcurrentHashMap<>();
    private final Map<String, Long> ticks = new ConcurrentHashMap<>();
    private final Set<String> faults = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @Reference(target = "(service.imported=*)")
    volatile List<ServiceReference<Runnable>> amended;

    private InputStream report;
    private long position;

    @Reference(
            target = "(service.imported=*)",
            cardinality = ReferenceCardinality.MULTIPLE,
            policy = ReferencePolicy.DYNAMIC)
    void addPrices(Prices prices, Map<String, Object> properties) {
        String name = (String) properties.get("name");
        if (servers.put(name, prices) != null || ticks.containsKey(name)) {
            faults.add(name + " was imported again");
        }
        updatedPrices(properties);
        timer.execute(() -> follow(name, prices));
    }

    void updatedPrices(Map<String, Object> properties) {
        colours.put((String) properties.get("name"), properties.get("colour"));
        if (properties.containsKey(".password")) {
            faults.add("a private property has come");
        }
    }

    void removePrices(Prices prices) {
        servers.values().remove(prices);
    }

    private void follow(String name, Prices prices) {
        prices.ticks().subscribe(new Flow.Subscriber<>() {
            @Override
            public void onSubscribe(Flow.Subscription subscription) {
                subscription.request(Long.MAX_VALUE);
            }

            @Override
            public void onNext(Long tick) {
                if (ticks.merge(name, 1L, Long::sum) != tick + 1) {
                    faults.add(name + " lost or reordered a tick");
                }
            }

            @Override
            public void onError(Throwable fault) {
                faults.add(name + " " + fault);
            }

            @Override
            public void onComplete() {
                faults.add(name + " ended its ticks");
            }
        });
    }

    @Activate
    void activate() {
        var unused = timer.scheduleWithFixedDelay(() -> servers.forEach(this::call), 0, 5, TimeUnit.MILLISECONDS);
    }

    private void call(String name, Prices prices) {
        try {
            long number = quotes.getOrDefault(name, 0L) + 1;
            Quote quote = prices.quote(number);
            if (quote.number != number || !quote.from.equals(name)) {
                faults.add(name + " gave a wrong quote");
            }
            quotes.put(name, number);
        } catch (RuntimeException fault) {
            faults.add(name + " " + fault);
        }
    }

    public String status() {
        return "colours %s quotes %s ticks %s faults %s".formatted(new TreeMap<>(colours), quotes, ticks, faults);
    }

    public String amended() {
        return "colours "
                + amended.stream()
                        .map(one -> one.getProperty("colour"))
                        .filter(colour -> !colour.equals("plain"))
                        .toList();
    }

    public void open(String name, long length) {
        report = servers.get(name).report(length);
        position = 0;
    }

    public void dial(String host, int port) throws IOException {
        report = new Socket(host, port).getInputStream();
        position = 0;
    }

    /** Reads and checks the report up to a position, or to its end. */
    public String read(long until) throws IOException {
        long start = System.nanoTime();
        long longest = 0;
        byte[] block = new byte[1 << 20];
        byte[] expected = new byte[block.length];
        for (int length = 1; position < until && length > 0; position += length) {
            long asked = System.nanoTime();
            length = report.readNBytes(block, 0, block.length);
            longest = Math.max(longest, System.nanoTime() - asked);
            Arrays.fill(expected, (byte) (position >> 20));
            if (!Arrays.equals(block, 0, length, expected, 0, length)) {
                return "wrong bytes after " + position;
            }
        }
        return "checked " + position + " bytes in " + (System.nanoTime() - start) / 1000 + " us, longest wait "
                + longest / 1_000_000 + " ms";
    }

    @Deactivate
    void deactivate() {
        timer.shutdownNow();
    }
}
