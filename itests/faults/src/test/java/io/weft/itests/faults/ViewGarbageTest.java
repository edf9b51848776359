package io.weft.itests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.weft.api.Completions;
import io.weft.api.Endpoint;
import io.weft.api.Operation;
import io.weft.api.Views;
import io.weft.api.Weft;
import io.weft.testing.Await;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ViewGarbageTest {
    private static final int MESSAGES = 3000;

    /** One thread plays both sides, so its count has all that a message allocates. */
    @ParameterizedTest
    @CsvSource({"shm, 8, false", "link, 1500, false", "link, 16384, false", "link, 100000, false", "link, 100000, true"
    })
    void viewsAndLoansAllocateNothingOnceThePoolsAreWarm(String provider, int size, boolean lent) {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        var hints = Courier.hints(provider);
        try (Endpoint sender = Weft.registry().openEndpoint(hints);
                Endpoint reader = Courier.viewing(hints)) {
            ByteBuffer bytes = sender.domain().allocate(size).buffer();
            Operation plain = new Operation()
                    .send(sender.addresses().insert(reader.address()))
                    .buffer(bytes, 0, size);
            Operation send = lent ? plain.lend() : plain;
            Views views = reader.views().newBatch();
            Completions done = sender.completions().newBatch(64);
            Await.until("a round allocates less than a byte for each message", () -> {
                long before = threads.getCurrentThreadAllocatedBytes();
                int posted = 0;
                int completed = 0;
                int read = 0;
                while ((completed < MESSAGES || read < MESSAGES) && views.failure() == null && completed >= 0) {
                    while (posted < Math.min(MESSAGES, read + 64) && sender.post(send)) {
                        posted++;
                    }
                    read += reader.views().poll(views);
                    int count = sender.completions().poll(done);
                    completed = count < 0 ? count : completed + count;
                }
                long allocated = threads.getCurrentThreadAllocatedBytes() - before;
                assertThat(new int[] {completed, read}).containsOnly(MESSAGES);
                return allocated < MESSAGES;
            });
        }
    }
}
