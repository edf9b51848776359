package io.weft.example.postbox;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.spi.Channel;
import io.weft.spi.DomainContext;
import io.weft.spi.Header;
import io.weft.spi.Inbox;
import io.weft.spi.Outbound;
import io.weft.spi.Source;
import io.weft.spi.Transport;
import io.weft.spi.Watch;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/** One endpoint. Used under its domain's gate, but other endpoints add letters and signal its watch under theirs. */
final class Postbox implements Transport, Source {
    private static final int LETTERS_PER_POLL = 64;

    private record Letter(Address from, ByteBuffer bytes) {}

    private final Map<Address, Postbox> boxes;
    private final Address address;
    private final Owner owner;
    private final BlockingQueue<Letter> letters;
    private final Watch watch;
    private final Map<Address, Inbox> inboxes = new HashMap<>();
    private final Header header = new Header();

    Postbox(Map<Address, Postbox> boxes, @Nullable Address local, DomainContext context, Owner owner) {
        this.boxes = boxes;
        this.owner = owner;
        address = local != null
                ? local
                : new Address(PostboxProvider.NAME, UUID.randomUUID().toString(), Address.NO_PORT);
        letters = new ArrayBlockingQueue<>(context.settings().get(PostboxProvider.CAPACITY));
        watch = context.watch(this, Cost.MEMORY, null);
        if (boxes.putIfAbsent(address, this) != null) {
            watch.close();
            throw new WeftException(ErrorCode.IN_USE, address + " is in use");
        }
    }

    @Override
    public Address address() {
        return address;
    }

    @Override
    public Channel open(Address peer, Inbox inbox) {
        inboxes.put(peer, inbox);
        return channelTo(peer);
    }

    private Channel channelTo(Address peer) {
        return new Channel() {
            @Override
            public boolean send(Outbound operation) {
                ByteBuffer bytes = ByteBuffer.allocate(operation.length);
                operation.payload.copyTo(0, bytes, 0, operation.length);
                Postbox box = boxes.get(peer);
                if (box != null && box.letters.offer(new Letter(address, bytes))) {
                    box.watch.signal();
                }
                return true;
            }

            @Override
            public void flush() {}

            @Override
            public void resume() {
                watch.heat();
            }

            @Override
            public void close() {
                inboxes.remove(peer);
            }
        };
    }

    @Override
    public int poll() {
        int done = 0;
        for (Letter letter; done < LETTERS_PER_POLL && (letter = letters.peek()) != null; done++) {
            Inbox inbox = inboxes.computeIfAbsent(letter.from, peer -> owner.accept(peer, channelTo(peer)));
            header.length = letter.bytes.capacity();
            if (inbox != null && !inbox.deliver(header, letter.bytes, 0)) {
                // Core said "later", and will resume the channel.
                break;
            }
            letters.remove();
        }
        return done;
    }

    @Override
    public void close() {
        boxes.remove(address);
        watch.close();
    }
}
