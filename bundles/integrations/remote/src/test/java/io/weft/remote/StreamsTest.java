package io.weft.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.messenger.Peer;
import io.weft.remote.stream.Streams;
import io.weft.testing.Await;
import io.weft.testing.Bytes;
import io.weft.testing.Unchecked;
import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.osgi.framework.ServiceException;

@Timeout(120)
class StreamsTest {
    interface Download {
        InputStream get() throws IOException;
    }

    interface Upload {
        byte[] put(InputStream content, int most) throws IOException;
    }

    interface Filter {
        CompletionStage<InputStream> apply(InputStream content);
    }

    record Tick(long number, String padding) {}

    interface Feed {
        Flow.Publisher<Tick> ticks() throws FileNotFoundException;
    }

    /** Has no end, and tells what was done with it. */
    private static final class Endless extends InputStream implements Flow.Publisher<Tick>, Flow.Subscription {
        final AtomicLong given = new AtomicLong();
        final CountDownLatch closed = new CountDownLatch(1);
        volatile LongFunction<String> padding = number -> "";
        volatile Thread giver;
        private Flow.Subscriber<? super Tick> subscriber;

        @Override
        public int read() {
            return read(new byte[1], 0, 1);
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            given.addAndGet(length);
            return length;
        }

        @Override
        public void close() {
            closed.countDown();
        }

        @Override
        public void subscribe(Flow.Subscriber<? super Tick> arrived) {
            subscriber = arrived;
            arrived.onSubscribe(this);
        }

        @Override
        public void request(long count) {
            giver = Thread.currentThread();
            LongStream.generate(given::getAndIncrement)
                    .limit(count)
                    .forEach(number -> subscriber.onNext(new Tick(number, padding.apply(number))));
        }

        @Override
        public void cancel() {
            close();
        }
    }

    /** Queues every signal. */
    private static final class Heard implements Flow.Subscriber<Tick> {
        final BlockingQueue<Object> signals = new LinkedBlockingQueue<>();
        final Flow.Subscription subscription;

        Heard(Flow.Publisher<Tick> publisher) throws InterruptedException {
            publisher.subscribe(this);
            subscription = (Flow.Subscription) signals.take();
        }

        @Override
        public void onSubscribe(Flow.Subscription given) {
            signals.add(given);
        }

        @Override
        public synchronized void onNext(Tick tick) {
            signals.add(tick.number);
        }

        @Override
        public void onError(Throwable fault) {
            signals.add(fault);
        }

        @Override
        public void onComplete() {
            signals.add("complete");
        }

        void expectTicks(long from, long to) throws InterruptedException {
            for (long number = from; number < to; number++) {
                assertThat(signals.take()).isEqualTo(number);
            }
        }

        Throwable failure() throws InterruptedException {
            return (Throwable) signals.take();
        }
    }

    private final Pair pair = new Pair();
    private final Endless endless = new Endless();

    @AfterEach
    void close() {
        pair.close();
    }

    @Test
    void streamsOfAnyLengthCrossBothWays() throws Exception {
        Filter filter = pair.remote(Filter.class, CompletableFuture::completedFuture);

        for (int length : new int[] {0, 1, 8 << 10, 252 << 10, 9_000_001}) {
            byte[] content = Bytes.pattern(length);
            try (InputStream back = filter.apply(new ByteArrayInputStream(content))
                    .toCompletableFuture()
                    .get()) {
                Bytes.assertSameBytes(back.readAllBytes(), content);
            }
        }
        assertThat(filter.apply(null).toCompletableFuture().get()).isNull();
    }

    @Test
    void aResultIsReadOnlyAWindowAheadAndClosedWithItsReader() throws Exception {
        InputStream stream = pair.remote(Download.class, () -> endless).get();

        stream.skipNBytes(10_000_000);
        stream.close();

        endless.closed.await();
        assertThat(endless.given.get()).isLessThan(10_000_000 + (9 << 20));
        assertThatThrownBy(stream::read).isInstanceOf(IOException.class).hasMessageContaining("closed");
    }

    @Test
    void anAbandonedResultIsClosed() throws Exception {
        assertThat(pair.remote(Download.class, () -> endless).get().read()).isZero();

        Await.collected("the source is closed", () -> endless.closed.getCount() == 0);
    }

    @Test
    void anArgumentEndsWithItsCallAndStaysOpen() throws Exception {
        Upload upload = pair.remote(Upload.class, InputStream::readNBytes);

        for (int i = 0; i < 2 * Streams.MOST_OPEN; i++) {
            assertThat(upload.put(endless, i == 0 ? 5 : 0)).hasSize(i == 0 ? 5 : 0);
        }
        assertThat(endless.closed.getCount()).isOne();
    }

    @Test
    @SuppressWarnings("InputStreamSlowMultibyteRead")
    void aSourcesExceptionComesAfterItsBytes() throws Exception {
        InputStream broken = new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("bad sector");
            }
        };
        InputStream stream = pair.remote(
                        Download.class, () -> new SequenceInputStream(new ByteArrayInputStream(new byte[3]), broken))
                .get();

        assertThat(stream.readNBytes(3)).hasSize(3);
        assertThatThrownBy(stream::read).isExactlyInstanceOf(IOException.class).hasMessage("bad sector");
    }

    @Test
    void aStreamThatIsCutNeverLooksComplete() throws Exception {
        InputStream stream = pair.remote(Download.class, () -> endless).get();
        stream.skipNBytes(1);

        pair.endpoint.close();

        assertThatThrownBy(() -> stream.transferTo(OutputStream.nullOutputStream()))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("no longer exported");
        endless.closed.await();
    }

    @Test
    void aStreamThatIsClosedWithBytesUnreadNeverLooksComplete() throws Exception {
        var closed = new CountDownLatch(1);
        Download download = pair.remote(Download.class, () -> new ByteArrayInputStream(new byte[10]) {
            @Override
            public void close() {
                closed.countDown();
            }
        });
        InputStream stream = download.get();
        stream.skipNBytes(1);
        closed.await();
        assertThat(download.get().readAllBytes()).as("what came after its end").hasSize(10);
        stream.close();
        assertThatThrownBy(stream::read).isInstanceOf(IOException.class).hasMessageContaining("closed");
    }

    @Test
    void aSourceThatWaitsForBytesIsClosedWithItsReader() throws Exception {
        var reading = new CountDownLatch(1);
        InputStream silent = new FilterInputStream(endless) {
            @Override
            public int read(byte[] target, int offset, int length) {
                reading.countDown();
                return Unchecked.call(() -> {
                    endless.closed.await();
                    return -1;
                });
            }
        };
        InputStream stream = pair.remote(Download.class, () -> silent).get();
        Future<Integer> read = Unchecked.inThread(stream::read);
        reading.await();
        stream.close();
        assertThatThrownBy(read::get).hasCauseInstanceOf(IOException.class);
        endless.closed.await();
    }

    @Test
    void largeItemsAfterSmallOnesWaitAtTheServerForASlowSubscriber() throws Exception {
        endless.padding = number -> number == 0 ? "" : "x".repeat(1 << 20);
        var heard = new Heard(pair.remote(Feed.class, () -> endless).ticks());
        synchronized (heard) {
            heard.subscription.request(40);
            Await.until(
                    "the publisher waits, or has given all that it was asked for",
                    () -> endless.given.get() >= 16
                            || (endless.given.get() > 2 && endless.giver.getState() == Thread.State.WAITING));
            assertThat(endless.given.get()).isLessThan(5);
        }
        heard.expectTicks(0, 40);
    }

    @Test
    void tooManyOpenStreamsAreRefusedUntilOneIsClosed() throws Exception {
        Download download = pair.remote(Download.class, InputStream::nullInputStream);
        List<InputStream> open = new ArrayList<>();
        while (open.size() < Streams.MOST_OPEN) {
            open.add(download.get());
        }

        assertThatThrownBy(download::get).hasMessageContaining("1024 streams are open");

        assertThat(open.get(0).read()).isEqualTo(-1);
        assertThat(download.get()).isEmpty();
        assertThat(open.get(1)).isEmpty();
    }

    @Test
    void aPublisherGivesWhatIsAskedForInOrderUntilItIsCancelled() throws Exception {
        var heard = new Heard(pair.remote(Feed.class, () -> endless).ticks());

        heard.subscription.request(3);
        heard.expectTicks(0, 3);
        assertThat(endless.given).hasValue(3);

        heard.subscription.request(20_000);
        heard.expectTicks(3, 20_003);
        heard.subscription.cancel();

        endless.closed.await();
        assertThat(endless.given).hasValue(20_003);
    }

    @Test
    void aPublishersEndComesAfterItsItems() throws Exception {
        for (boolean fails : List.of(false, true)) {
            var heard = new Heard(pair.remote(Feed.class, () -> subscriber -> {
                        subscriber.onSubscribe(new Flow.Subscription() {
                            @Override
                            public void request(long count) {
                                subscriber.onNext(new Tick(0, ""));
                                if (fails) {
                                    subscriber.onError(new FileNotFoundException("no feed"));
                                } else {
                                    subscriber.onComplete();
                                }
                            }

                            @Override
                            public void cancel() {}
                        });
                    })
                    .ticks());

            heard.subscription.request(Long.MAX_VALUE);

            heard.expectTicks(0, 1);
            assertThat(heard.signals.take()).hasToString(fails ? "java.io.FileNotFoundException: no feed" : "complete");
        }
    }

    @Test
    void aSecondSubscriberAndABadRequestAreTold() throws Exception {
        Flow.Publisher<Tick> ticks = pair.remote(Feed.class, () -> endless).ticks();
        var first = new Heard(ticks);

        assertThat(new Heard(ticks).failure()).hasMessageContaining("one subscriber");
        first.subscription.request(0);
        assertThat(first.failure()).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void eachEndHearsThatTheOtherHasGone() throws Exception {
        var heard = new Heard(pair.remote(Feed.class, () -> endless).ticks());
        heard.subscription.request(1);
        heard.expectTicks(0, 1);

        pair.client.messenger().peers().forEach(Peer::close);

        assertThat(heard.failure()).isInstanceOf(ServiceException.class).hasMessageContaining("the peer is down");
        endless.closed.await();
    }
}
