package io.weft.tools.support;

import io.weft.api.Address;
import io.weft.api.FabricRegistry;
import io.weft.api.Hints;
import java.io.IOException;
import java.nio.ByteBuffer;

/** What two commands say to each other, whichever type of endpoint carries it. Not thread-safe. */
public interface Conversation extends AutoCloseable {
    /** Opens a {@link StreamSession} if the hints' provider has streams, and otherwise a {@link Session}. */
    static Conversation open(FabricRegistry registry, Hints hints) {
        return StreamSession.suits(registry, hints) ? new StreamSession(registry, hints) : new Session(registry, hints);
    }

    /** Where a caller reaches this side. */
    Address address();

    /** A buffer that lasts as long as the conversation. */
    ByteBuffer allocate(int size);

    /** Introduces this side to one that accepts the same purpose, and returns its first note. */
    Note call(Address address, String purpose, Note hello) throws InterruptedException;

    /** Waits for a caller, without limit, and returns its hello. A caller with another purpose is turned away. */
    Note accept(String purpose) throws InterruptedException;

    void tell(Note note) throws InterruptedException;

    /** Waits for the next note. */
    Note hear() throws InterruptedException;

    /** Whether waits keep the CPU. */
    void spin(boolean spin);

    /** What carries the data, such as {@code tcp} or {@code link over shm}. */
    String carrier();

    /** Runs this side's part. If that fails, the peer does not go on waiting. */
    <T> T converse(Session.Part<T> part) throws IOException, InterruptedException;

    @Override
    void close();
}
