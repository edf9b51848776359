package io.weft.messenger.wire;

import io.weft.api.ErrorCode;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a {@link Frame} is, and what its id and tag then mean. Immutable. */
public enum Kind {
    // Messages, which need credit. Those with an answer have ids that rise.
    MESSAGE(0, Content.MESSAGE),
    REQUEST(1, Content.MESSAGE),
    REQUEST_IN_PARTS(20, Content.MESSAGE),
    ONE_WAY(12, Content.MESSAGE),
    /** Its tag is the number of a subscription. */
    PUBLICATION(13, Content.MESSAGE),

    // Answers, each with the id of its message.
    REPLY(2, Content.REPLY),
    REPLY_IN_PARTS(21, Content.REPLY),
    THREW(3, ErrorCode.REJECTED),
    NO_HANDLER(4, ErrorCode.UNSUPPORTED),
    CLOSING(5, ErrorCode.CLOSED),
    BUSY(6, ErrorCode.LIMIT),
    /** To a message that was given up. */
    DROPPED(8, ErrorCode.TIMED_OUT),

    /** From the sender of the message with this id, who no longer waits. The message is answered all the same. */
    GIVE_UP(7, Content.NONE),
    /** Replaces the last request for credit. id: credit given back. tag: {@code least needed << 32 | most wanted}. */
    ASK(9, Content.NONE),
    /** tag: the credit that was asked for. */
    GRANT(10, Content.NONE),
    /** id: of one-way messages that were handled, {@code count << 40 | bytes}. tag: more credit. */
    RENEW(11, Content.NONE),
    /** Asks for its id back, and for a RENEW as soon as the one-way messages before it are handled. */
    SYNC(18, Content.NONE),
    SYNCED(19, Content.NONE),

    // The tag of these is the number of a subscription, which the subscriber chooses.
    /** With the topic's name. */
    SUBSCRIBE(14, Content.TEXT),
    SUBSCRIBED(15, Content.NONE),
    UNSUBSCRIBE(16, Content.NONE),
    /** After the last publication, with the reason. */
    EVICTED(17, Content.TEXT);

    private enum Content {
        MESSAGE,
        REPLY,
        /** In UTF-8. */
        TEXT,
        NONE
    }

    private static final Kind[] BY_NUMBER = Stream.of(values())
            .sorted(Comparator.comparingInt(kind -> kind.number))
            .toArray(Kind[]::new);

    /** What an answer fails its message with, giving the reason as text; null for any other kind. */
    public final @Nullable ErrorCode failure;

    final int number;

    private final Content content;

    Kind(int number, Content content) {
        this.number = number;
        this.content = content;
        failure = null;
    }

    Kind(int number, ErrorCode failure) {
        this.number = number;
        this.failure = failure;
        content = Content.TEXT;
    }

    static Kind of(int number) {
        if (number < 0 || number >= BY_NUMBER.length) {
            throw Frame.malformed("it is of the unknown kind " + number);
        }
        return BY_NUMBER[number];
    }

    public boolean isAnswer() {
        return content == Content.REPLY || failure != null;
    }

    /** Whether its bytes are several {@link Parts}, behind their table. */
    boolean isCut() {
        return this == REQUEST_IN_PARTS || this == REPLY_IN_PARTS;
    }

    public boolean isOneWay() {
        return this == ONE_WAY || this == PUBLICATION;
    }

    /** The credit that a frame of this kind needs. */
    public long cost(int length) {
        return content == Content.MESSAGE ? Frame.cost(1, length) : 0;
    }

    int longest(int messageSize) {
        return content == Content.NONE ? 0 : content == Content.TEXT ? Frame.REASON_BYTES : messageSize;
    }
}
