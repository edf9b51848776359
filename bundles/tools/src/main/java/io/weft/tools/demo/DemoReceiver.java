package io.weft.tools.demo;

import io.weft.api.FabricRegistry;
import io.weft.api.Hints;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.Container;
import io.weft.tools.support.Conversation;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.PeerProcess;
import io.weft.tools.support.StreamConversation;
import io.weft.tools.support.Text;
import io.weft.tools.transfer.FileReceiver;
import io.weft.tools.transfer.FileSender;
import io.weft.tools.transfer.Receipt;
import io.weft.tools.transfer.StreamTransfer;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleException;

/**
 * The demo's second container. The command's thread receives files, and the thread that reads the parent's lines changes
 * bundles meanwhile.
 *
 * <pre>
 * parent says            it answers
 *                        providers NAME VERSION, ...
 * receive PROVIDER       listening URI
 * change RAIL CHANGE     changed ok, or changed REASON
 * route                  route RAIL VERSION
 * </pre>
 */
final class DemoReceiver {
    private final Container container;
    private final Hints hints;
    private final PrintWriter out;
    private final BlockingQueue<String> providersToUse = new ArrayBlockingQueue<>(1);
    private volatile @Nullable MessageConversation current;
    private @Nullable RailChanges changes;

    DemoReceiver(Container container, Hints hints, PrintWriter out) {
        this.container = container;
        this.hints = hints;
        this.out = out;
    }

    static String describeProviders(FabricRegistry registry) {
        return registry.providers().stream()
                .map(status -> status.name() + " " + status.version() + (status.available() ? "" : " (unusable)"))
                .collect(Collectors.joining(", "));
    }

    void serve() throws IOException {
        FileSender.warmUpChecksums();
        out.println("providers " + describeProviders(container.registry()));
        PeerProcess.followParent(this::obey);
        try {
            while (true) {
                receive(providersToUse.take());
            }
        } catch (InterruptedException | ClosedByInterruptException parentIsDone) {
            Thread.currentThread().interrupt();
        }
    }

    private void receive(String provider) throws IOException, InterruptedException {
        Path copy = container.bundles().getDataFile("demo").toPath();
        try (var conversation = Conversation.open(container.registry(), hints.withProvider(provider));
                var file = FileChannel.open(
                        copy,
                        StandardOpenOption.CREATE,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE)) {
            out.println(PeerProcess.LISTENING + " " + conversation.address());
            if (!(conversation instanceof MessageConversation session)) {
                StreamTransfer.receive((StreamConversation) conversation, file);
                return;
            }
            session.converse(() -> {
                var receiver = new FileReceiver(session);
                current = session;
                Receipt receipt = receiver.receive(file, true, position -> {});
                receiver.confirm(receipt);
                return receipt;
            });
        } finally {
            current = null;
        }
    }

    private void obey(String line) {
        String[] words = line.split(" ", -1);
        switch (words[0]) {
            case "receive" -> providersToUse.add(words[1]);
            case "change" -> out.println("changed " + change(words[1], RailChanges.Change.valueOf(words[2])));
            case "route" -> {
                MessageConversation session = current;
                out.println("route " + Text.rail(session == null ? null : session.route()));
            }
            default -> throw new IllegalArgumentException("the parent said " + line);
        }
    }

    private String change(String rail, RailChanges.Change change) {
        try {
            if (changes == null) {
                changes = new RailChanges(container, rail);
            }
            changes.apply(change);
            return "ok";
        } catch (IOException | BundleException | InterruptedException | CommandFailure failure) {
            return Text.printable(Text.explain(failure));
        }
    }
}
