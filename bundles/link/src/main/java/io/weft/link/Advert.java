package io.weft.link;

import io.weft.api.Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A rail on which a listener takes paths. Immutable.
 *
 * @param id the rail's number at the listener, which is new whenever the provider starts
 * @param version its {@link Rail#versionOrder}
 * @param name the provider's name
 * @param address where it listens
 */
record Advert(int id, long version, String name, Address address) {
    static void encode(List<Advert> adverts, ByteBuffer out) {
        out.put((byte) adverts.size());
        for (Advert advert : adverts) {
            out.putInt(advert.id).putLong(advert.version);
            ControlMessage.putText(ControlMessage.putText(out, advert.name), advert.address.toString());
        }
    }

    static List<Advert> decode(ByteBuffer in) {
        List<Advert> adverts = new ArrayList<>();
        for (int left = in.get(); left > 0; left--) {
            adverts.add(
                    new Advert(in.getInt(), in.getLong(), ControlMessage.getText(in), ControlMessage.getAddress(in)));
        }
        return adverts;
    }

    /** The address to dial: a listener on every interface is reached where its control listener was. */
    Address reachedFrom(InetAddress controlHost) {
        boolean everywhere = address.port() != Address.NO_PORT && address.host().matches("[0:.]+");
        return everywhere ? new Address(address.scheme(), controlHost.getHostAddress(), address.port()) : address;
    }
}
