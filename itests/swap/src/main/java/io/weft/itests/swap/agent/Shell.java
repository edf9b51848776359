package io.weft.itests.swap.agent;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.osgi.framework.BundleContext;

/** Runs Gogo commands. It is loaded only in containers that have Gogo. Thread-safe. */
final class Shell {
    private Shell() {}

    static String run(BundleContext context, String line) throws Exception {
        CommandProcessor gogo = context.getService(context.getServiceReference(CommandProcessor.class));
        var out = new ByteArrayOutputStream();
        try (CommandSession session = gogo.createSession(InputStream.nullInputStream(), out, out)) {
            Object result = session.execute(line);
            return out.toString(StandardCharsets.UTF_8) + Objects.toString(result, "");
        }
    }
}
