package io.weft.kit;

import io.weft.api.EndpointType;
import io.weft.api.Hints;
import java.util.Objects;
import java.util.function.Consumer;

/** Holds one side's node for the length of a check. Not thread-safe. */
final class Stage {
    private Node node;

    Node node() {
        return Objects.requireNonNull(node, "this side has no node");
    }

    Node open(Subject subject, EndpointType type, String[] settings) {
        Hints hints = subject.hints().withType(type);
        for (String setting : settings) {
            int equals = setting.indexOf('=');
            hints = hints.withSetting(setting.substring(0, equals), setting.substring(equals + 1));
        }
        node = new Node(subject, hints);
        return node;
    }

    /** Does one part of the end of a check, unless the side was killed. */
    boolean ifOpen(Consumer<Node> part) {
        if (node != null) {
            part.accept(node);
        }
        return node != null;
    }

    boolean close() {
        try {
            return ifOpen(Node::close);
        } finally {
            node = null;
        }
    }
}
