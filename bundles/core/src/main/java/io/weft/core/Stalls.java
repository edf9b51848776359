package io.weft.core;

import java.util.ArrayDeque;

/** The channels that were told "later", or that there is little room, and wait to hear that this may have changed. */
final class Stalls {
    private final ArrayDeque<PeerChannel> waiting = new ArrayDeque<>(1);
    private boolean any;

    void add(PeerChannel channel) {
        if (!channel.stalled) {
            channel.stalled = true;
            waiting.add(channel);
            any = true;
        }
    }

    void remove(PeerChannel channel) {
        if (channel.stalled) {
            channel.stalled = false;
            waiting.remove(channel);
        }
    }

    /** Called after a receive is posted or a completion is read, never from within a provider. */
    void resume() {
        if (any) {
            resumeAll();
        }
    }

    private void resumeAll() {
        any = false;
        for (int left = waiting.size(); left > 0 && !waiting.isEmpty(); left--) {
            PeerChannel channel = waiting.remove();
            channel.stalled = false;
            channel.channel.resume();
        }
    }
}
