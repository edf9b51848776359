package io.weft.kit;

import static io.weft.testing.Await.PATIENCE;
import static io.weft.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.FabricInfo;
import io.weft.api.Operation;
import io.weft.api.PeerStatus;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import org.opentest4j.TestAbortedException;

/** Runs checks one at a time, each between two new nodes, and audits what each leaves behind. Not thread-safe. */
final class Runner implements AutoCloseable {
    private final Subject subject;
    private final long seed = Long.getLong("kit.seed", System.nanoTime());
    private Side far;

    Runner(Subject subject) {
        this.subject = subject;
        far = newSide();
        System.out.println("conformance of " + subject.hints() + " with -Dkit.seed=" + seed);
    }

    private Side newSide() {
        return subject.separate ? new ChildSide(subject) : new Side();
    }

    void run(String name, FabricInfo info, Chapter chapter, Method method, Object... arguments) {
        Check check = method.getAnnotation(Check.class);
        assumeTrue(
                subject.separate || !(check.needsProcess() || check.killsPeer()),
                "it needs a peer in another process: see Subject.betweenProcesses");
        for (Capability needed : check.needs()) {
            assumeTrue(info.has(needed), () -> info.provider() + " does not declare " + needed);
        }
        try (LogWatch log = new LogWatch()) {
            assertTimeoutPreemptively(PATIENCE.multipliedBy(5), () -> perform(info.type(), chapter, method, arguments));
            log.assertNoErrors();
        } catch (TestAbortedException inapplicable) {
            throw inapplicable;
        } catch (Exception | AssertionError failure) {
            // The far side may be stuck in a step, which must not fail the next check too.
            if (far.isBusy()) {
                far.close();
                far = newSide();
            }
            // Build tools report a dynamic test by its number alone.
            throw new AssertionError(
                    "%s %s (-Dkit.seed=%s): %s".formatted(info.provider(), name, seed, failure.getMessage()), failure);
        }
    }

    private void perform(EndpointType type, Chapter chapter, Method method, Object[] arguments) throws Throwable {
        Check check = method.getAnnotation(Check.class);
        Subject shared = subject;
        String[] settings = settingsOf(check);
        Side side = far;
        Stage near = new Stage();
        boolean refusesMasks = check.masks() && subject.deviates(Deviation.NO_IGNORE_MASK);
        List<PeerStatus> strangers = subject.registry().peers();
        try (AutoCloseable closing = () -> assertAll(near::close, () -> side.order(Stage::close))) {
            chapter.near = near.open(shared, type, settings);
            chapter.far = side;
            chapter.seed = seed;
            side.begin(stage -> stage.open(shared, type, settings) != null);
            if (check.paired()) {
                chapter.pair();
            }
            if (refusesMasks) {
                Operation masked = new Operation().receive(Chapter.ANY).ignore(1);
                assertRefused(ErrorCode.UNSUPPORTED, () -> chapter.near.post(masked));
            } else {
                method.invoke(chapter, arguments);
            }
            near.ifOpen(Node::audit);
            side.order(stage -> stage.ifOpen(Node::audit));
            near.ifOpen(Node::auditClose);
            side.order(stage -> stage.ifOpen(Node::auditClose));
        } catch (InvocationTargetException failure) {
            throw failure.getCause();
        }
        assertThat(subject.registry().peers())
                .as("peers of endpoints left open")
                .hasSizeLessThanOrEqualTo(strangers.size());
        assumeFalse(refusesMasks, "the provider refuses ignore masks");
    }

    private String[] settingsOf(Check check) {
        boolean timesOut = subject.deviates(Deviation.UNPROVEN_DEATH) || subject.deviates(Deviation.JAMMED_BY_DEATH);
        String timeouts = "peer.timeout=%1$s connect.timeout=%1$s ".formatted(timesOut ? "4s" : "10m");
        String all = (check.killsPeer() ? timeouts : "") + String.join(" ", check.settings());
        return all.isEmpty() ? new String[0] : all.strip().split(" ", -1);
    }

    @Override
    public void close() {
        far.close();
    }
}
