package io.weft.tools.demo;

import io.weft.api.Address;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.FabricOptions;
import io.weft.tools.support.Json;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.PeerProcess;
import io.weft.tools.support.StreamConversation;
import io.weft.tools.support.Subcommand;
import io.weft.tools.support.Text;
import io.weft.tools.transfer.FileSender;
import io.weft.tools.transfer.Receipt;
import io.weft.tools.transfer.StreamTransfer;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Moves a file between two containers: on plain providers, and then on link while its rails are replaced. */
@Command(
        name = "demo",
        description = "Move a file between two containers, while their providers are replaced.",
        footer = {"  weft demo", "  weft demo -p tcp my-file.iso", "  weft demo --swaps 30 --json"})
public final class DemoCommand extends Subcommand {
    private static final String LINK = "link";
    private static final int DEFAULT_SWAPS = 3;
    private static final int MAX_SWAPS = 100_000;

    /** The transport's own rate is 0 if it was not timed. */
    private record Transfer(String provider, Receipt receipt, int swaps, long nanos, double transportRate) {
        double rate() {
            return Text.megabytesPerSecond(receipt.bytes() * receipt.passes(), nanos);
        }
    }

    @Parameters(arity = "0..1", paramLabel = "FILE", description = "The file. By default, the JDK's lib/modules.")
    private Path file = Path.of(System.getProperty("java.home"), "lib", "modules");

    @Mixin
    private FabricOptions fabric = new FabricOptions();

    @Option(
            names = "--swaps",
            paramLabel = "N",
            description = "Repeat the transfer on link until N swaps have happened. By default, 3.")
    private @Nullable Integer swaps;

    @Option(names = "--json", description = "Print the result as one line of JSON, and the rest to standard error.")
    private boolean json;

    @Option(names = "--child", hidden = true)
    private boolean child;

    @Override
    protected void run() throws IOException, InterruptedException {
        if (child) {
            new DemoReceiver(container, fabric.hints(), out()).serve();
            return;
        }
        String named = fabric.provider();
        if (swaps != null && (swaps < 0 || swaps > MAX_SWAPS)) {
            throw wrongUsage("--swaps is from 0 to " + MAX_SWAPS);
        }
        if (swaps != null && named != null && !named.equals(LINK)) {
            throw wrongUsage("only link survives a swap, so --swaps cannot go with -p " + named);
        }
        FileSender.requireFile(file);
        List<Transfer> transfers = new ArrayList<>();
        try (var peer = new PeerProcess(container, "demo", fabric, List.of())) {
            story().println("file      " + file + ", " + Text.bytes(Files.size(file)));
            introduce("sender", ProcessHandle.current().pid(), DemoReceiver.describeProviders(container.registry()));
            FileSender.warmUpChecksums();
            introduce("receiver", peer.pid(), peer.await("providers"));
            for (String provider : named != null ? List.of(named) : defaultProviders()) {
                story().println();
                transfers.add(transfer(provider, peer));
                tell(transfers.get(transfers.size() - 1));
            }
        }
        if (json) {
            out().println(toJson(transfers));
        }
        transfers.forEach(transfer -> transfer.receipt().requireIntact());
    }

    private PrintWriter story() {
        return json ? err() : out();
    }

    private void introduce(String role, long pid, String providers) {
        story().println(Text.format("%-9s process %d found %s", role, pid, providers));
    }

    /** Shared memory needs Linux, and the rest of the demo does not. */
    private List<String> defaultProviders() {
        boolean hasShm =
                !container.registry().find(fabric.hints().withProvider("shm")).isEmpty();
        return hasShm ? List.of("shm", "tcp", LINK) : List.of("tcp", LINK);
    }

    private Transfer stream(String provider, PeerProcess peer) throws IOException, InterruptedException {
        try (var session = new StreamConversation(container.registry(), fabric.hints())) {
            story().println("On " + provider + ":");
            peer.writeLine("receive " + provider);
            Address address = peer.awaitAddress();
            long start = System.nanoTime();
            return new Transfer(provider, StreamTransfer.send(session, address, file), 0, System.nanoTime() - start, 0);
        }
    }

    private Transfer transfer(String provider, PeerProcess peer) throws IOException, InterruptedException {
        if (StreamConversation.suits(container.registry(), fabric.hints())) {
            return stream(provider, peer);
        }
        int wanted = provider.equals(LINK) ? Objects.requireNonNullElse(swaps, DEFAULT_SWAPS) : 0;
        try (var session = new MessageConversation(
                        container.registry(), fabric.hints().withProvider(provider));
                var sender = new FileSender(session, file)) {
            story().println("On " + provider + (wanted > 0 ? ", while its rails are replaced:" : ":"));
            peer.writeLine("receive " + provider);
            Address address = peer.awaitAddress();
            return session.converse(() -> {
                sender.offer(address, "demo");
                double alone = sender.timeTransport();
                if (wanted > 0) {
                    return sendWithSwaps(
                            sender, new SwapScript(container, session, sender, peer, story(), wanted), alone);
                }
                long start = System.nanoTime();
                Receipt receipt = sender.send(position -> {}, () -> false);
                return new Transfer(provider, receipt, 0, System.nanoTime() - start, alone);
            });
        }
    }

    private static Transfer sendWithSwaps(FileSender sender, SwapScript script, double alone)
            throws IOException, InterruptedException {
        var swapping = new FutureTask<>(script);
        var thread = new Thread(swapping, "weft-demo-swaps");
        long start = System.nanoTime();
        thread.start();
        try (AutoCloseable undo = () -> {
            swapping.cancel(true);
            thread.join();
            script.undo();
        }) {
            Receipt receipt = sender.send(position -> {}, () -> !swapping.isDone());
            return new Transfer(LINK, receipt, swapping.get(), System.nanoTime() - start, alone);
        } catch (IOException | InterruptedException | RuntimeException failure) {
            throw failure;
        } catch (Exception failure) {
            Throwable cause = failure instanceof ExecutionException ? failure.getCause() : failure;
            throw new CommandFailure(Text.explain(Objects.requireNonNull(cause)), failure);
        }
    }

    private void tell(Transfer transfer) {
        Receipt receipt = transfer.receipt();
        String times = receipt.passes() > 1 ? Text.format(", %,d times,", receipt.passes()) : "";
        if (transfer.transportRate() > 0) {
            story().println(Text.format("  carries   %,.0f MB/s by itself", transfer.transportRate()));
        }
        story().println(Text.format(
                "  moved     %s%s at %,.0f MB/s, read, hashed twice and written",
                Text.bytes(receipt.bytes()), times, transfer.rate()));
        story().println("  sent      SHA-256 " + receipt.sha256Sent());
        story().println("  received  SHA-256 " + receipt.sha256Received());
        story().println(Text.format(
                "  %d swaps, %d lost, %d duplicated, %d reordered; longest pause %.1f ms",
                transfer.swaps(),
                receipt.lost(),
                receipt.duplicated(),
                receipt.reordered(),
                receipt.maxPauseNs() / 1e6));
    }

    /** The totals, with the checksums of the first damaged transfer if there is one, and then each transfer. */
    private static Json toJson(List<Transfer> transfers) {
        Receipt shown = transfers.stream()
                .map(Transfer::receipt)
                .filter(receipt -> !receipt.intact())
                .findFirst()
                .orElse(transfers.get(0).receipt());
        List<Json> each = transfers.stream()
                .map(transfer -> summary(transfer.receipt(), List.of(transfer))
                        .put("provider", transfer.provider())
                        .put("passes", transfer.receipt().passes())
                        .put("mb_per_s", transfer.rate(), 1)
                        .put("transport_mb_per_s", transfer.transportRate(), 1))
                .toList();
        return summary(shown, transfers).put("transfers", each);
    }

    private static Json summary(Receipt shown, List<Transfer> transfers) {
        return new Json()
                .put("bytes", shown.bytes())
                .put("sha256_sent", shown.sha256Sent())
                .put("sha256_received", shown.sha256Received())
                .put("swaps", transfers.stream().mapToInt(Transfer::swaps).sum())
                .put("lost", figures(transfers, Receipt::lost).sum())
                .put("duplicated", figures(transfers, Receipt::duplicated).sum())
                .put("reordered", figures(transfers, Receipt::reordered).sum())
                .put(
                        "max_pause_ms",
                        figures(transfers, Receipt::maxPauseNs).max().orElseThrow() / 1e6,
                        1);
    }

    private static LongStream figures(List<Transfer> transfers, ToLongFunction<Receipt> figure) {
        return transfers.stream().map(Transfer::receipt).mapToLong(figure);
    }
}
