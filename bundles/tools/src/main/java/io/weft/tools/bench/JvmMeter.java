package io.weft.tools.bench;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;

/** What this JVM allocates and compiles during a round. Not thread-safe. */
final class JvmMeter {
    private static final Duration STEP = Duration.ofMillis(40);
    private static final int MAX_STEPS = 25;

    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private final OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    private long[] others = new long[0];
    private long[] othersBefore = new long[0];
    private long ownBefore;
    private long compiledBeforeMs;

    /** Starts to count on every thread, since core's own may do a share of the work. */
    @SuppressWarnings("deprecation") // Thread.getId's successor is not in Java 17.
    void start() {
        long self = Thread.currentThread().getId();
        others = Arrays.stream(threads.getAllThreadIds())
                .filter(id -> id != self)
                .toArray();
        compiledBeforeMs = compiledMs();
        othersBefore = threads.getThreadAllocatedBytes(others);
        ownBefore = threads.getCurrentThreadAllocatedBytes();
    }

    /** Heap bytes allocated since the start. */
    long allocated() {
        long bytes = threads.getCurrentThreadAllocatedBytes() - ownBefore;
        long[] after = threads.getThreadAllocatedBytes(others);
        for (int i = 0; i < after.length; i++) {
            // A thread that has ended reads as -1.
            bytes += Math.max(0, after[i] - othersBefore[i]);
        }
        return bytes;
    }

    /** Sleeps until the compiler, which shares the pinned CPU, is idle. Returns how long it has worked since the start. */
    long letCompilerFinish() throws InterruptedException {
        for (int step = 0; step < MAX_STEPS; step++) {
            long before = system.getProcessCpuTime();
            Thread.sleep(STEP.toMillis());
            if (system.getProcessCpuTime() - before < STEP.toNanos() / 3) {
                break;
            }
        }
        return compiledMs() - compiledBeforeMs;
    }

    private static long compiledMs() {
        var compiler = ManagementFactory.getCompilationMXBean();
        return compiler == null ? 0 : compiler.getTotalCompilationTime();
    }
}
