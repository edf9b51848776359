package io.weft.remote.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.messenger.Messenger;
import io.weft.messenger.Peer;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.concurrent.SynchronousQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class PostTest {
    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    @Test
    void messagesThatFindAQueueFullWaitInTurnAndNotEachOnAThread() throws Exception {
        var taken = new SynchronousQueue<Long>();
        Peer full = proxy(Peer.class, (peer, method, arguments) -> switch (method.getName()) {
            case "offer" -> false;
            case "hashCode" -> 0;
            default -> {
                taken.put(((ByteBuffer) arguments[1]).getLong(1));
                yield null;
            }
        });
        var streams = new Streams(proxy(Messenger.class, (messenger, method, arguments) -> null));
        for (long id = 0; id < 100; id++) {
            streams.post(full, Frame.of(Frame.CANCEL, id));
        }
        for (long id = 0; id < 100; id++) {
            assertThat(taken.take()).isEqualTo(id);
        }
    }
}
