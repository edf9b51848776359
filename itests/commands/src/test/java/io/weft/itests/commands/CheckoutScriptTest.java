package io.weft.itests.commands;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The {@code weft} script of a checkout, which decides when to build. */
class CheckoutScriptTest extends CommandTestBase {
    private static final String STAND_IN_MAVEN = """
            #!/bin/sh
            echo built >>builds.txt
            echo "the build's own output"
            if grep -q broken bundles/api/src/main/Source.java; then exit 1; fi
            home=features/container/target/home
            mkdir -p $home/bin
            ln -sf "$(which echo)" $home/bin/weft
            """;

    @Test
    void buildsOnlyWhenTheProductsSourcesHaveChanged() throws Exception {
        Path script = Files.copy(ROOT.resolve("weft"), work.resolve("weft"));
        for (String file : List.of("pom.xml", "bnd.bnd", "cnf/a", "native-fragments/a", "features/container/a")) {
            write(file, "");
        }
        write("bundles/api/src/main/Source.java", "one");
        assertThat(write("path/mvn", STAND_IN_MAVEN).toFile().setExecutable(true))
                .isTrue();
        environment.put("PATH", work.resolve("path") + ":" + System.getenv("PATH"));

        Run first = start(script, "first");
        Run together = start(script, "together");
        assertThat(first.exitsWith(0).out() + together.exitsWith(0).out()).isEqualTo("first\ntogether\n");
        write("bundles/api/src/test/SomeTest.java", "");
        assertThat(start(script, "").exitsWith(0).err()).isEmpty();
        assertThat(builds()).isEqualTo(1);

        write("bundles/api/src/main/Source.java", "two");
        start(script, "").exitsWith(0);
        Files.delete(work.resolve("cnf/a"));
        start(script, "").exitsWith(0);
        assertThat(builds()).isEqualTo(3);

        write("bundles/api/src/main/Source.java", "broken");
        start(script, "stale").failsWith(1, "the build failed");
        start(script, "stale").failsWith(1, "the build failed");
    }

    @Test
    @Tag("full")
    void aFreshCloneBuildsAndRunsTheDemo() throws Exception {
        start("git", "clone --quiet", ROOT, "a clone").exitsWith(0);

        var result = start(work.resolve("a clone/weft"), "demo --json").json();

        assertThat(result.get("sha256_received")).isEqualTo(result.get("sha256_sent"));
        assertThat(result.get("swaps").getAsInt()).isEqualTo(3);
    }

    private Path write(String file, String content) throws IOException {
        Files.createDirectories(work.resolve(file).getParent());
        return Files.writeString(work.resolve(file), content);
    }

    private int builds() throws IOException {
        return Files.readAllLines(work.resolve("builds.txt")).size();
    }
}
