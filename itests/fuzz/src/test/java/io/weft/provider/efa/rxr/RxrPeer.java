package io.weft.provider.efa.rxr;

import static io.weft.itests.fuzz.Fuzzing.oneIn;
import static io.weft.itests.fuzz.Fuzzing.twist;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.ErrorCode;
import io.weft.itests.fuzz.Fuzzing;
import io.weft.itests.fuzz.Requests;
import io.weft.spi.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Says the right things in RxR, so that a fault which the fuzzer then adds falls deep inside a transfer. */
final class RxrPeer {
    private static final List<PacketType> REQUESTS =
            PacketType.ALL.stream().filter(type -> type.isRequest).toList();
    private static final int PAYLOAD = PuppetDevice.PACKET_SIZE - Packet.HEADER_CAPACITY;

    /** A transfer of this side's bytes, whose index is its send id. */
    private static final class Offer {
        int messageId;
        int length;
        int sent;
    }

    private final FuzzedDataProvider data;
    private final int firstMessageId;
    private final ObjIntConsumer<Packet> wire;
    private final List<Offer> offers = new ArrayList<>();
    private int greetings;
    private int session;
    private int theirSession;
    private int nextMessageId;
    private int consumed;

    /** The wire takes a packet and the length of its payload. */
    RxrPeer(FuzzedDataProvider data, int firstMessageId, ObjIntConsumer<Packet> wire) {
        this.data = data;
        this.firstMessageId = firstMessageId;
        this.wire = wire;
    }

    private Packet packet(PacketType type) {
        Packet packet = new Packet();
        packet.type = type;
        packet.hasConnection = true;
        return packet.set(Field.CONNECTION, session != 0 ? session : PuppetDevice.PEER.connectionId());
    }

    void greet() {
        session = data.consumeBoolean() ? ++greetings : 0;
        nextMessageId = firstMessageId;
        consumed = 0;
        Packet greeting = packet(PacketType.EAGER_RTW);
        greeting.origin = PuppetDevice.PEER;
        greeting.session = session;
        wire.accept(greeting, 0);
    }

    void shakeHands(List<Packet> heard) {
        heard.stream().filter(packet -> packet.session != 0).forEach(packet -> theirSession = packet.session);
        Packet handshake = packet(PacketType.HANDSHAKE);
        long usual = 2 * Feature.READ_NACK - 1 - Feature.CONSTANT_HEADER;
        handshake.features = (oneIn(data, 3) ? data.consumeInt(0, 127) : usual) | (session != 0 ? Feature.WEFT : 0);
        handshake.session = session;
        handshake.answeredSession = theirSession;
        wire.accept(handshake, 0);
    }

    void request() {
        PacketType type = data.pickValue(REQUESTS);
        request(type, type.has(Field.LENGTH) ? Fuzzing.size(data) : Math.min(PAYLOAD, Fuzzing.size(data)));
    }

    void flood() {
        for (int count = 0; count < 60; count++) {
            request(PacketType.EAGER_RTM, PAYLOAD);
        }
    }

    private void request(PacketType type, int size) {
        Header operation = Requests.of(data, type.kind, size);
        Offer offer = new Offer();
        offer.length = size;
        if (type.has(Field.MESSAGE_ID) && (type != PacketType.DC_EAGER_RTW || session != 0)) {
            offer.messageId = nextMessageId++;
        }
        int unasked = type == PacketType.RUNTREAD_RTM
                ? size / data.consumeInt(1, 4)
                : type.isSegmented() || !type.has(Field.LENGTH) ? operation.length : 0;
        do {
            Packet packet = packet(type)
                    .set(Field.MESSAGE_ID, offer.messageId)
                    .set(Field.LENGTH, size)
                    .set(Field.SEND_ID, offers.size())
                    .set(Field.RECEIVE_ID, offers.size())
                    .set(Field.SEGMENT_OFFSET, offer.sent)
                    .set(Field.RUNT_LENGTH, unasked)
                    .set(Field.FIRST_WINDOW, Math.max(1, Math.min(size, 2 * PAYLOAD)))
                    .set(Field.DATATYPE, operation.datatype.ordinal())
                    .set(Field.OPERATION, operation.atomicOp.ordinal());
            packet.header.copyHeader(operation);
            if (type.has(Field.SOURCE_COUNT)) {
                Requests.addRanges(data, packet.sources, size, 1);
            }
            int length = Math.min(PAYLOAD, unasked - offer.sent);
            offer.sent += length;
            wire.accept(packet, length);
        } while (offer.sent < unasked);
        offers.add(offer);
    }

    /** Returns false if the packet needs no answer. */
    boolean answer(Packet heard) {
        PacketType type = heard.type;
        int sendId = heard.get(Field.SEND_ID);
        Offer offer = sendId >= 0 && sendId < offers.size() ? offers.get(sendId) : new Offer();
        if (type.isRequest && (heard.header.remoteCount > 0 || type.isMessage())) {
            consumed += heard.payloadLength + (heard.get(Field.SEGMENT_OFFSET) == 0 ? Credit.cost(0) : 0);
            return answerRequest(heard);
        } else if (type == PacketType.CTS) {
            sendData(PacketType.CTSDATA, heard, offer, heard.get(Field.WINDOW));
        } else if (type == PacketType.READRSP) {
            wire.accept(reply(PacketType.CTS, heard).set(Field.WINDOW, Fuzzing.size(data)), 0);
        } else if (type == PacketType.READ_NACK) {
            Packet resent = reply(data.consumeBoolean() ? PacketType.DC_LONGCTS_RTM : PacketType.LONGCTS_RTM, heard);
            resent.flags = Packet.AFTER_READ_NACK;
            wire.accept(resent.set(Field.MESSAGE_ID, offer.messageId).set(Field.LENGTH, offer.length), 0);
        } else {
            return false;
        }
        return true;
    }

    private boolean answerRequest(Packet heard) {
        PacketType type = heard.type;
        boolean fetches = type.has(Field.RECEIVE_ID);
        if (type.isSegmented() && heard.get(Field.SEGMENT_OFFSET) > 0) {
            return false;
        } else if ((fetches || type.wantsReceipt) && oneIn(data, 8)) {
            Packet refusal = reply(fetches ? PacketType.FETCH_REFUSED : PacketType.SEND_REFUSED, heard);
            wire.accept(refusal.set(Field.CAUSE, twist(data, ErrorCode.ACCESS_DENIED.ordinal())), 0);
        } else if (fetches) {
            Offer result = new Offer();
            offers.add(result);
            PacketType first = type.kind == Header.READ ? PacketType.READRSP : PacketType.ATOMRSP;
            int window = type.kind == Header.READ ? heard.get(Field.FIRST_WINDOW) : (int) heard.header.remoteBytes();
            sendData(first, heard.set(Field.SEND_ID, offers.size() - 1), result, window);
        } else if (type.has(Field.SOURCE_COUNT)) {
            wire.accept(reply(oneIn(data, 3) ? PacketType.READ_NACK : PacketType.EOR, heard), 0);
        } else if (!type.has(Field.CREDITS) && !type.wantsReceipt) {
            return false;
        } else {
            int left = type.has(Field.CREDITS) ? heard.get(Field.LENGTH) : 0;
            for (int window = left / data.consumeInt(1, 2) + 1; left > 0; left -= window) {
                wire.accept(reply(PacketType.CTS, heard).set(Field.WINDOW, window), 0);
            }
            if (type.wantsReceipt) {
                wire.accept(reply(PacketType.RECEIPT, heard), 0);
            }
        }
        return true;
    }

    private Packet reply(PacketType type, Packet heard) {
        return packet(type)
                .set(Field.SEND_ID, heard.get(Field.SEND_ID))
                .set(Field.RECEIVE_ID, heard.get(Field.RECEIVE_ID));
    }

    private void sendData(PacketType first, Packet heard, Offer offer, int window) {
        PacketType type = first;
        for (int left = Math.min(window, 32 * PAYLOAD); left > 0; type = PacketType.CTSDATA) {
            int length = Math.min(left, PAYLOAD);
            wire.accept(
                    reply(type, heard).set(Field.SEGMENT_LENGTH, length).set(Field.SEGMENT_OFFSET, offer.sent), length);
            offer.sent += length;
            left -= length;
        }
    }

    void returnCredit() {
        wire.accept(packet(PacketType.CREDIT).set(Field.CREDITS, consumed), 0);
    }

    /** A packet of any type, whose fields are small enough to name something. */
    void sayAnything() {
        Packet packet = packet(data.pickValue(PacketType.ALL));
        for (Field field : packet.type.fields) {
            packet.set(field, field == Field.CONNECTION ? packet.get(field) : twist(data, data.consumeInt(0, 3)));
        }
        packet.flags = oneIn(data, 8) ? Packet.AFTER_READ_NACK : 0;
        wire.accept(packet, data.consumeInt(0, 3));
    }
}
