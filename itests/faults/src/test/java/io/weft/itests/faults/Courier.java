package io.weft.itests.faults;

import static io.weft.testing.Bytes.assertSameBytes;
import static io.weft.testing.Refusals.assertAccepted;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.CompletionFlags;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.core.Rig;
import io.weft.testing.Bytes;
import io.weft.testing.Done;
import io.weft.testing.Station;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** A station that sends numbered messages, and checks each byte of those that it receives. Not thread-safe. */
public final class Courier extends Station {

    public static final String SECRET = "a secret of the fault tests";

    enum Memory {
        HEAP,
        DIRECT,
        ALLOCATED
    }

    private final Map<Memory, ByteBuffer> incoming = new EnumMap<>(Memory.class);
    private int unfinishedSends;

    Courier(Hints hints) {
        super(hints);
    }

    Courier(String provider) {
        this(hints(provider));
    }

    Courier(Rig rig, String provider) {
        this(rig.registry.openEndpoint(hints(provider)));
    }

    Courier(Endpoint endpoint) {
        super(endpoint);
    }

    public static Hints hints(String provider) {
        return Hints.any().withProvider(provider).withSetting("link.secret", SECRET);
    }

    /** An endpoint that reads every message as a view. */
    static Endpoint viewing(Hints hints) {
        return Weft.registry()
                .openEndpoint(hints, domain -> EndpointOptions.defaults().withViews(domain.openViewQueue()));
    }

    private ByteBuffer memory(Memory kind, int size) {
        return memory(kind.name().toLowerCase(Locale.ROOT), size);
    }

    /** Posts messages, whose tags count up from the first. */
    void send(Address to, int first, int count, int size, Memory memory) {
        meet(to);
        ByteBuffer buffer = memory(memory, count * size);
        for (int i = 0; i < count; i++) {
            buffer.put(i * size, Bytes.content(first + i, size));
            assertAccepted(endpoint.sendTagged(buffer, i * size, size, peer, first + i, first + i));
            unfinishedSends++;
        }
    }

    void finishSends() {
        while (unfinishedSends > 0) {
            assertThat(completeOne()).matches(done -> done.has(CompletionFlags.SEND), "is a send");
        }
    }

    /** Receives the next messages, whatever their tags. */
    void expect(int first, int count, int size, Memory memory) {
        ByteBuffer buffer = incoming.compute(
                memory, (any, kept) -> kept != null && kept.capacity() >= size ? kept : memory(memory, size));
        for (int number = first; number < first + count; number++) {
            assertAccepted(endpoint.receiveTagged(buffer, 0, size, Endpoint.ANY_PEER, 0, -1, 0));
            Done done = Stream.generate(this::completeOne)
                    .filter(one -> !one.has(CompletionFlags.SEND))
                    .findFirst()
                    .orElseThrow();
            assertThat(done.tag()).isEqualTo(number);
            assertSameBytes(buffer.slice(0, done.length()), ByteBuffer.wrap(Bytes.content(number, size)));
        }
    }

    /** An error is thrown. */
    private Done completeOne() {
        Done done = next();
        unfinishedSends -= done.has(CompletionFlags.SEND) ? 1 : 0;
        if (done.code() != null) {
            throw new WeftException(done.code(), done.cause());
        }
        return done;
    }

    /** Sends one message to another station of this process, and checks it there. */
    void talkTo(Courier other, int number) {
        send(other.address(), number, 1, 100_000, Memory.HEAP);
        other.expect(number, 1, 100_000, Memory.HEAP);
        finishSends();
    }
}
