package io.weft.itests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.testing.Command;
import io.weft.testing.Program;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** A JVM that takes orders, a line each. Closing it kills it, and fails if it logged an error. Not thread-safe. */
final class Child extends Program {
    static final String DONE = "done ";
    /** That of the endpoint which it opened last. */
    Address address;

    private Predicate<String> tolerated = line -> false;

    /** The wrapper is a command, such as {@code unshare}, that ends by executing the rest of its arguments. */
    Child(Class<?> main, List<String> wrapper, String... options) {
        super(Command.java("-Xmx64m", "-Dweft.link.secret=" + Courier.SECRET, options, main.getName())
                .under(wrapper)
                .errorsApart());
    }

    static Child agent() {
        return agent(List.of());
    }

    static Child agent(List<String> wrapper, String... options) {
        return new Child(Agent.class, wrapper, options);
    }

    /** The result of the oldest unanswered order, which must have succeeded. */
    String result() {
        String answer = nextLine();
        assertThat(answer).as(this::err).startsWith(DONE);
        return answer.substring(DONE.length());
    }

    String ask(Object... words) {
        tell(words);
        return result();
    }

    /** Gives an order that must fail, and returns why it did. */
    String failure(Object... words) {
        tell(words);
        String answer = nextLine();
        assertThat(answer).doesNotStartWith(DONE);
        return answer;
    }

    Address open(Object... words) {
        address = Address.parse(ask("open", words));
        return address;
    }

    /** Sends messages, numbered from 0, and has the other agent check them. */
    void pass(Child receiver, int count, int size, Courier.Memory memory) {
        ask("send", 0, count, size, memory, receiver.address);
        receiver.ask("expect", 0, count, size, memory);
    }

    /** Lets the errors pass that are logged with this text. */
    void tolerate(String text) {
        tolerated = line -> line.contains(text);
    }

    /** Lets its main method return, with nothing closed. */
    CompletableFuture<Process> end() {
        endInput();
        return process().onExit();
    }

    @Override
    public void close() {
        kill();
        assertThat(err().lines()).noneMatch(ERROR.asPredicate().and(tolerated.negate()));
    }
}
