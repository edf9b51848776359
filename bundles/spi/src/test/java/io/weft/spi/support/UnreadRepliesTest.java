package io.weft.spi.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Failure;
import io.weft.spi.Channel;
import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.Inbox;
import io.weft.spi.Outbound;
import io.weft.spi.Rendezvous;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An exchange whose peer reads nothing. */
class UnreadRepliesTest implements Exchange.Wire, Inbox {
    private static final ByteBuffer BYTES = ByteBuffer.allocate(100);

    private final List<Outbound> unread = new ArrayList<>();
    private final Exchange exchange = new Exchange(this, this, 8192, null);
    private Rendezvous waiting;

    @Test
    void onlyThePeersOwnRequestsFailAndTheApplicationsPostsDoNot() {
        Header announcement = new Header();
        announcement.kind = Exchange.ANNOUNCE;
        announcement.addRemote(0, BYTES.capacity(), 0);
        exchange.deliver(announcement, BYTES, 0);

        Header request = new Header();
        request.flags = Header.TRANSMIT_COMPLETE;
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 5 * Channel.MAX_PENDING; i++) {
                        exchange.deliver(request, BYTES, 0);
                    }
                })
                .hasMessageContaining("does not read the replies");
        unread.clear();

        waiting.fetch(begin(announcement));
        exchange.send(new Outbound() {
            @Override
            public void complete() {}
        });
        assertThat(unread).extracting(frame -> frame.kind).containsExactly(Exchange.CLEAR, Header.MESSAGE);
    }

    @Override
    public boolean transmit(Outbound frame) {
        unread.add(frame);
        return false;
    }

    @Override
    public void flush() {}

    @Override
    public Inbound begin(Header header) {
        Inbound receive = new Inbound() {
            @Override
            public void complete() {}
        };
        receive.bytes.set(BYTES, 0, BYTES.capacity());
        return receive;
    }

    @Override
    public boolean announce(Header header, Rendezvous rendezvous) {
        waiting = rendezvous;
        return true;
    }

    @Override
    public void lost(Failure cause) {}
}
