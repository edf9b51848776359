import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.messenger.Messenger;
import io.weft.messenger.Peer;

public class Hello {
    public static void main(String[] args) {
        try (Messenger server = Messenger.open();
                Messenger client = Messenger.open()) {
            server.onRequest(1, request -> ("hello, " + request.text()).getBytes(UTF_8));
            Peer peer = client.connect(server.listen("weft://127.0.0.1:0")).join();
            System.out.println(new String(peer.request(1, "world".getBytes(UTF_8)).join(), UTF_8));
        }
    }
}
