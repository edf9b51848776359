package io.weft.nio.channel;

import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.Selector;
import java.nio.channels.spi.SelectorProvider;

/**
 * One of the JDK's channels, such as a pipe or a datagram channel, on one of Weft's selectors.
 *
 * <p>The JDK frees a closed channel's descriptor when one of its own selectors drops the channel's last key, and Weft's
 * key may be the last. So a selector that never selects keeps another, until Weft's is gone. Thread-safe.
 */
final class ForeignChannel implements Selectable, Phase {
    private final SelectableChannel channel;
    private final Selector keeper;

    ForeignChannel(SelectableChannel channel, SelectorProvider kernel) throws IOException {
        this.channel = channel;
        keeper = kernel.openSelector();
    }

    @Override
    public SelectableChannel kernelPart() {
        return channel;
    }

    @Override
    public Phase phase() {
        return this;
    }

    @Override
    public void joined(WeftKey key) throws IOException {
        try {
            channel.register(keeper, 0);
        } catch (IOException | RuntimeException foreign) {
            keeper.close();
            throw foreign;
        }
    }

    @Override
    public void left(WeftKey key) throws IOException {
        keeper.close();
    }
}
