package io.weft.provider.rdma;

import io.weft.api.Address;
import io.weft.api.WeftException;
import io.weft.spi.Connection;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;

/** A request for a connected endpoint. */
record RawRequest(Device device, CmListener.Caller caller) implements Listener.Request {
    @Override
    public Address peer() {
        return Address.of(RdmaProvider.SCHEME, caller.socket);
    }

    @Override
    public byte[] data() {
        return caller.request.dataOrEmpty();
    }

    @Override
    public Connection accept(byte[] data, Inbox inbox) {
        RawConnection connection;
        try {
            connection = new RawConnection(device, peer());
        } catch (WeftException noQueues) {
            reject(new byte[0]);
            throw noQueues;
        }
        connection.answer(caller, data, inbox);
        return connection;
    }

    @Override
    public void reject(byte[] data) {
        caller.id.reject(data);
    }
}
