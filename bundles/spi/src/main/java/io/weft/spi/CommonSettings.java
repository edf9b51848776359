package io.weft.spi;

import java.time.Duration;
import java.util.List;

/** The settings that mean the same for every provider. Constants only. */
public final class CommonSettings {
    public static final Setting<Duration> CONNECT_TIMEOUT =
            Setting.duration("connect.timeout", "10s", "How long a connection may take to come up.");
    public static final Setting<Duration> PEER_TIMEOUT =
            Setting.duration("peer.timeout", "30s", "How long a peer may be silent before it counts as dead.");
    public static final Setting<Integer> HANDSHAKE_LIMIT = Setting.count(
            "handshake.limit",
            1024,
            1,
            1 << 20,
            "Unfinished handshakes for each listener. One more pushes out the oldest.");

    public static final List<Setting<?>> ALL = List.of(CONNECT_TIMEOUT, PEER_TIMEOUT, HANDSHAKE_LIMIT);

    private CommonSettings() {}
}
