package io.weft.itests.fuzz;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.ICounter;
import org.jacoco.core.tools.ExecFileLoader;

/** Which lines a run under JaCoCo's agent reached. Not thread-safe. */
final class Coverage {
    private final ExecFileLoader recorded = new ExecFileLoader();

    Coverage(Path file) throws IOException {
        recorded.load(file.toFile());
    }

    /** The lines of a class, with those that are nested in it. */
    ICounter lines(String className) throws IOException, ClassNotFoundException {
        CoverageBuilder builder = new CoverageBuilder();
        Analyzer analyzer = new Analyzer(recorded.getExecutionDataStore(), builder);
        for (Class<?> member :
                Class.forName(className, false, getClass().getClassLoader()).getNestMembers()) {
            try (InputStream bytes =
                    member.getResourceAsStream("/" + member.getName().replace('.', '/') + ".class")) {
                analyzer.analyzeClass(bytes, member.getName());
            }
        }
        return builder.getBundle(className).getLineCounter();
    }
}
