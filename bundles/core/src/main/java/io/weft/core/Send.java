package io.weft.core;

import io.weft.api.CompletionFlags;
import io.weft.spi.Outbound;
import org.jspecify.annotations.Nullable;

/** An application's send, write, read or atomic. Pooled. */
final class Send extends Outbound {
    final Sender sender;
    /** Its place among its peer's pending operations. */
    final Node<Send> node = new Node<>(this);

    long context;
    int modifiers;

    @Nullable
    Peer peer;
    /** Whether the channel holds it. */
    boolean inFlight;

    /** The messages that it stands for, if it is more than one. */
    @Nullable
    Pack pack;

    @Nullable
    CoreCounter trigger;

    long threshold;
    long triggerOrder;

    Send(Sender sender) {
        this.sender = sender;
    }

    void describeMessage(int headerFlags, int options, long messageTag, long applicationContext) {
        kind = MESSAGE;
        flags = headerFlags;
        modifiers = options;
        tag = messageTag;
        context = applicationContext;
    }

    boolean is(int anyOfModifiers) {
        return (modifiers & anyOfModifiers) != 0;
    }

    int completionFlags() {
        return switch (kind) {
            case MESSAGE -> has(TAGGED) ? CompletionFlags.SEND | CompletionFlags.TAGGED : CompletionFlags.SEND;
            case WRITE -> CompletionFlags.WRITE;
            case READ -> CompletionFlags.READ;
            default -> CompletionFlags.ATOMIC | (has(FETCH) ? CompletionFlags.READ : CompletionFlags.WRITE);
        };
    }

    @Override
    public void complete() {
        sender.completed(this);
    }
}
