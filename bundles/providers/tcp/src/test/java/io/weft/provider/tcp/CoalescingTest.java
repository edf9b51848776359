package io.weft.provider.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CoalescingTest {
    private static final long WRITE_NANOS = 4000;
    private static final long MICROSECOND = 1000;

    private long now;
    private int clockReads;
    private Coalescing coalescing = new Coalescing(true, this::clock);

    private long clock() {
        clockReads++;
        return now;
    }

    /** Returns how many of the flushes were held. */
    private int burst(int flushes, long nanosBetween, long nanosToPoll) {
        int held = 0;
        for (int i = 0; i < flushes; i++) {
            now += nanosBetween;
            if (coalescing.holds()) {
                held++;
            } else {
                now += WRITE_NANOS;
                coalescing.flushed();
            }
        }
        now += nanosToPoll;
        coalescing.polled();
        return held;
    }

    private int bursts(int count, int flushes, long nanosToPoll) {
        int held = 0;
        for (int i = 0; i < count; i++) {
            held += burst(flushes, 50, nanosToPoll);
        }
        return held;
    }

    @Test
    void aPingPongIsNeverHeldAndReadsNoClock() {
        assertThat(bursts(10_000, 1, 0)).isZero();
        assertThat(clockReads).isZero();
    }

    @Test
    void burstsShareAWriteOnceManyWereFollowedByAPoll() {
        assertThat(bursts(8, 256, 100)).isZero();
        assertThat(bursts(1, 256, 100)).isEqualTo(256);
    }

    @Test
    void anApplicationThatWorksBeforeItPollsIsNeverHeld() {
        assertThat(bursts(10_000, 4, 5 * MICROSECOND)).isZero();
        assertThat(bursts(100, 10_000, 1000 * MICROSECOND)).isZero();
    }

    @Test
    void oneLatePollEndsTheHolding() {
        bursts(100, 256, 0);
        assertThat(bursts(1, 1, 1000 * MICROSECOND)).isOne();
        assertThat(bursts(7, 256, 0)).isZero();
    }

    @Test
    void aPingPongAfterAStreamSoonGoesStraightOut() {
        bursts(100, 256, 0);
        bursts(200, 1, 0);
        assertThat(bursts(1000, 1, 0)).isZero();
    }

    @Test
    void aLongBurstIsWrittenAsItGoes() {
        bursts(100, 256, 0);
        assertThat(burst(60, Coalescing.LONGEST_HOLD_NANOS / 5, 0)).isEqualTo(50);
    }

    @Test
    void nothingIsHeldWhenItIsTurnedOff() {
        coalescing = new Coalescing(false, this::clock);
        assertThat(bursts(100, 256, 0)).isZero();
    }
}
