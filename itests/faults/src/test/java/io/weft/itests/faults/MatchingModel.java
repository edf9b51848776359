package io.weft.itests.faults;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The rules of matching, as two lists that are searched from the front. Not thread-safe. */
final class MatchingModel {
    static final int ANY_SENDER = -1;

    record Message(int number, int sender, long tag, int size) {}

    record Wish(int context, int sender, long tag, long ignore, int size) {
        boolean accepts(Message message) {
            return (sender == ANY_SENDER || sender == message.sender) && (tag | ignore) == (message.tag | ignore);
        }
    }

    /** How each finished receive must end, by context: with its message, or with none if it was cancelled. */
    final Map<Integer, Optional<Message>> endings = new HashMap<>();

    final List<Message> waiting = new ArrayList<>();
    final List<Wish> posted = new ArrayList<>();

    void send(Message message) {
        posted.stream()
                .filter(wish -> wish.accepts(message))
                .findFirst()
                .ifPresentOrElse(wish -> pair(wish, message), () -> waiting.add(message));
    }

    void receive(Wish wish) {
        peek(wish).ifPresentOrElse(message -> pair(wish, message), () -> posted.add(wish));
    }

    Optional<Message> peek(Wish wish) {
        return waiting.stream().filter(wish::accepts).findFirst();
    }

    boolean cancel(int context) {
        boolean found = posted.removeIf(wish -> wish.context == context);
        if (found) {
            endings.put(context, Optional.empty());
        }
        return found;
    }

    private void pair(Wish wish, Message message) {
        posted.remove(wish);
        waiting.remove(message);
        endings.put(wish.context, Optional.of(message));
    }
}
