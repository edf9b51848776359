package io.weft.tools.support;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/**
 * The base of every command. A subclass is public, and is listed in
 * {@code Commands}. An instance serves one run, on one thread.
 */
@Command(
        sortOptions = false,
        sortSynopsis = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 100,
        footerHeading = "%nExamples:%n")
public abstract class Subcommand implements Callable<Integer> {
    @ParentCommand
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    protected Container container;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            order = 100,
            description = "Show this help.")
    boolean help;

    /** Does the work. Any exception is a failure, but for {@link #wrongUsage}. */
    protected abstract void run() throws Exception;

    @Override
    public final Integer call() throws Exception {
        run();
        return status();
    }

    /** The exit status, once {@link #run} has returned. */
    protected int status() {
        return CommandLine.ExitCode.OK;
    }

    /** Where results go. */
    protected final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    /** Where progress goes. */
    protected final PrintWriter err() {
        return spec.commandLine().getErr();
    }

    /** Says where this side listens: to the user, or as a {@link PeerProcess} to its parent, with which it then ends. */
    protected final void announce(Conversation session, boolean child) {
        if (child) {
            PeerProcess.followParent(line -> {});
            out().println(PeerProcess.LISTENING + " " + session.address());
        } else {
            err().println("listening on " + session.address());
        }
    }

    protected final ParameterException wrongUsage(String message) {
        return new ParameterException(spec.commandLine(), message);
    }
}
