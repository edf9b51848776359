package io.weft.provider.efa;

import io.weft.api.Hints;

final class Station {
    static final Hints ON_UDP =
            Hints.any().withProvider("efa").withSetting("efa.backend", "udp").withSetting("efa.shm", "false");
}
