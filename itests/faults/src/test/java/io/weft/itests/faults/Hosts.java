package io.weft.itests.faults;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Ways to run a child on a host that lacks something. Stateless. */
final class Hosts {
    static final List<String> FEW_DESCRIPTORS = List.of("prlimit", "--nofile=256");

    private Hosts() {}

    /** A wrapper that runs a script in a mount namespace of the child's own. */
    static List<String> after(String script) {
        return List.of("unshare", "--map-root-user", "--mount", "sh", "-ec", script + "; exec \"$@\"", "sh");
    }

    /** Starts a child whose temporary folder is that one, mounted so that nothing in it can run. */
    static Child withNoexec(Path folder) throws IOException {
        List<String> noexec = after("mount -t tmpfs -o noexec none " + folder + "; export XDG_CACHE_HOME=" + folder);
        return Child.agent(noexec, "-Djava.io.tmpdir=" + folder, "-Djna.nosys=true");
    }
}
