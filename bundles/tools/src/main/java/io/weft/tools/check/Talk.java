package io.weft.tools.check;

import io.weft.api.Endpoint;
import io.weft.kit.trials.Partner;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.Note;
import io.weft.tools.support.Text;
import java.nio.ByteBuffer;

/** A conversation, as the kit's trials use it. Not thread-safe. */
record Talk(MessageConversation session, boolean leads) implements Partner {
    @Override
    public Endpoint endpoint() {
        return session.endpoint();
    }

    @Override
    public long peer() {
        return session.peer();
    }

    @Override
    public long tag() {
        return session.dataTag();
    }

    @Override
    public ByteBuffer allocate(int size) {
        return session.allocate(size);
    }

    @Override
    public String trade(String line) throws InterruptedException {
        Note ours = new Note().with("line", line);
        if (leads) {
            session.tell(ours);
        }
        String theirs = session.hear().text("line");
        if (!leads) {
            session.tell(ours);
        }
        return theirs;
    }

    @Override
    public void checkIdle(long sinceNs) throws InterruptedException {
        session.checkIdle(sinceNs);
    }

    @Override
    public RuntimeException failure(String fault) {
        return new CommandFailure(Text.printable(fault));
    }
}
