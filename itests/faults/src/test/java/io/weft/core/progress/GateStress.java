package io.weft.core.progress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressMeta;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** The gate lets one thread in at a time, and shows it all that the last one wrote. */
@Outcome(
        id = {"1, 2", "2, 1"},
        expect = ACCEPTABLE,
        desc = "One after the other")
@Outcome(expect = FORBIDDEN, desc = "Both inside, or a stale read")
public final class GateStress {
    private GateStress() {}

    private static final class Guarded {
        final Gate gate = new Gate();
        private int count;

        int countAndLeave() {
            int counted = ++count;
            gate.leave();
            return counted;
        }
    }

    @JCStressTest
    @State
    @JCStressMeta(GateStress.class)
    public static class Exclusion {
        private final Guarded guarded = new Guarded();

        @Actor
        public void first(II_Result result) {
            guarded.gate.enter();
            result.r1 = guarded.countAndLeave();
        }

        @Actor
        public void second(II_Result result) {
            guarded.gate.enter();
            result.r2 = guarded.countAndLeave();
        }
    }

    @JCStressTest
    @State
    @JCStressMeta(GateStress.class)
    public static class SwapExclusion {
        private final Guarded guarded = new Guarded();

        @Actor
        public void caller(II_Result result) {
            guarded.gate.enter();
            result.r1 = guarded.countAndLeave();
        }

        @Actor
        public void swap(II_Result result) {
            guarded.gate.enterFirst();
            result.r2 = guarded.countAndLeave();
        }
    }
}
