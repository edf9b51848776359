package io.weft.tools;

/** The scope {@code weft} of the Gogo shell. Thread-safe. */
public final class GogoCommands {
    private final Commands commands;

    GogoCommands(Commands commands) {
        this.commands = commands;
    }

    /** Gogo calls a method of this name for any function, whose name comes first. */
    public void _main(String[] arguments) {
        commands.run(arguments);
    }
}
