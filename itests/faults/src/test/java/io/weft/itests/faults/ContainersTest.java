package io.weft.itests.faults;

import static io.weft.itests.faults.Courier.Memory.HEAP;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Event;
import io.weft.testing.Command;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shm between processes whose namespaces differ, as those of containers do. */
class ContainersTest {
    private static final String OWN_PIDS = "--pid --fork --mount-proc --kill-child";
    private static final int[] SIZES = {8, 4096, 1 << 20};

    @TempDir
    Path folder;

    private Child container(String namespaces) {
        List<String> wrapper = Command.words("unshare", "--map-current-user", namespaces.split(" ", -1));
        return Child.agent(wrapper, "-Dweft.shm.directory=" + folder);
    }

    @ParameterizedTest
    @ValueSource(strings = {OWN_PIDS, "--net", OWN_PIDS + " --net --ipc"})
    void twoThatShareTheSocketFolderPassEveryKindOfMessageAndNoticeADeath(String namespaces) {
        try (Child left = container(namespaces);
                Child right = container(namespaces)) {
            left.open("shm");
            right.open("shm");
            for (Courier.Memory memory : Courier.Memory.values()) {
                for (int size : SIZES) {
                    left.pass(right, 3, size, memory);
                    left.ask("finish");
                    right.pass(left, 3, size, memory);
                    right.ask("finish");
                }
            }
            if (namespaces.contains(OWN_PIDS)) {
                // Each is process 1, so a peer's own word for its id would name the receiver itself.
                assertThat(List.of(left.ask("pid"), right.ask("pid"))).containsOnly("1");
                assertThat(right.ask("counter", "shm.process.copies")).isEqualTo("0");
            }
            left.kill();
            assertThat(right.ask("down")).isEqualTo("DISCONNECTED");
        }
    }

    @Test
    void aHostMapsTheAllocationsOfAContainerThatCannotSeeIt() {
        try (Courier host = new Courier(Courier.hints("shm").withSetting("shm.directory", folder.toString()));
                Child inside = container(OWN_PIDS)) {
            host.send(inside.open("shm"), 0, 1, 1 << 20, Courier.Memory.ALLOCATED);
            inside.ask("expect", 0, 1, 1 << 20, HEAP);
            host.finishSends();
            inside.ask("send", 1, 1, 1 << 20, Courier.Memory.ALLOCATED, host.address());
            host.expect(1, 1, 1 << 20, HEAP);

            assertThat(host.counter("shm.mapped.copies")).isEqualTo(1);
            assertThat(inside.ask("counter", "shm.mapped.copies")).isEqualTo("0");
            inside.kill();
            host.event(Event.PeerDown.class);
        }
    }

    @Test
    void oneWithAFolderOfItsOwnIsToldSo(@TempDir Path another) {
        try (Courier host = new Courier(Courier.hints("shm").withSetting("shm.directory", another.toString()));
                Child inside = container(OWN_PIDS)) {
            inside.open("shm");
            inside.ask("send", 0, 1, 8, HEAP, host.address());
            assertThat(inside.failure("finish"))
                    .contains("UNREACHABLE", folder.toString(), "does not share that folder", "shm.directory")
                    .doesNotContain("another user");
        }
    }
}
