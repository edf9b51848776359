package io.weft.tools;

import io.weft.api.FabricRegistry;
import io.weft.tools.support.Container;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** Offers the commands to the launcher, which knows only the JDK's types, and to Gogo. Thread-safe. */
@Component(immediate = true, property = "io.weft.entry=main")
public final class CommandService implements ToIntFunction<String[]> {
    private final Commands commands;
    private final ServiceRegistration<GogoCommands> gogo;

    @Activate
    public CommandService(@Reference FabricRegistry registry, BundleContext context) {
        var container = new Container(registry, context);
        commands = Commands.ofLauncher(container);
        Commands inGogo = Commands.ofGogo(container);
        String[] functions = inGogo.names().toArray(String[]::new);
        gogo = context.registerService(
                GogoCommands.class,
                new GogoCommands(inGogo),
                FrameworkUtil.asDictionary(Map.of("osgi.command.scope", "weft", "osgi.command.function", functions)));
    }

    @Override
    public int applyAsInt(String[] arguments) {
        return commands.run(arguments);
    }

    @Deactivate
    void deactivate() {
        gogo.unregister();
    }
}
