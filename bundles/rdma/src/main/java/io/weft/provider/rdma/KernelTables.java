package io.weft.provider.rdma;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What Linux knows of IPv4 routes and neighbours. Each call reads it anew. Thread-safe. */
final class KernelTables {
    private static final int CAP_NET_RAW = 13;
    private static final int COMPLETE = 2;

    // The columns of /proc/net/route, whose numbers are in this machine's byte order.
    private static final int DESTINATION = 1;
    private static final int GATEWAY = 2;
    private static final int METRIC = 6;
    private static final int MASK = 7;

    private KernelTables() {}

    static boolean mayUseRawPackets() {
        return rows("/proc/self/status", 0)
                .anyMatch(row ->
                        row[0].equals("CapEff:") && (HexFormat.fromHexDigitsToLong(row[1]) >> CAP_NET_RAW & 1) != 0);
    }

    static byte[] macOfGroup(InetAddress group) {
        byte[] ip = group.getAddress();
        return new byte[] {1, 0, 0x5e, (byte) (ip[1] & 0x7f), ip[2], ip[3]};
    }

    /** The Ethernet address of the next hop, by the main table; null if that is not known, or not on the interface. */
    static byte @Nullable [] nextHop(InetAddress destination, String network) {
        int wanted = ByteBuffer.wrap(destination.getAddress())
                .order(ByteOrder.nativeOrder())
                .getInt();
        String[] route = rows("/proc/net/route", 1)
                .filter(row -> (wanted & number(row[MASK])) == number(row[DESTINATION]))
                .min(Comparator.<String[]>comparingInt(row -> -Integer.bitCount(number(row[MASK])))
                        .thenComparingLong(row -> Long.parseLong(row[METRIC])))
                .orElse(null);
        if (route == null || !route[0].equals(network) || isOwn(destination)) {
            return null;
        }
        int gateway = number(route[GATEWAY]);
        ByteBuffer hop = ByteBuffer.allocate(Integer.BYTES)
                .order(ByteOrder.nativeOrder())
                .putInt(0, gateway == 0 ? wanted : gateway);
        String text = IntStream.range(0, Integer.BYTES)
                .mapToObj(i -> String.valueOf(hop.get(i) & 0xff))
                .collect(Collectors.joining("."));
        // | address | type | flags | Ethernet address | mask | interface |
        return rows("/proc/net/arp", 1)
                .filter(row -> row[0].equals(text)
                        && row[row.length - 1].equals(network)
                        && (Integer.decode(row[2]) & COMPLETE) != 0)
                .map(row -> HexFormat.ofDelimiter(":").parseHex(row[3]))
                .findAny()
                .orElse(null);
    }

    private static boolean isOwn(InetAddress address) {
        try {
            return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
        } catch (IOException unknown) {
            return true;
        }
    }

    private static int number(String hex) {
        return HexFormat.fromHexDigits(hex);
    }

    private static Stream<String[]> rows(String file, int headings) {
        List<String> lines;
        try {
            lines = Files.readAllLines(Path.of(file));
        } catch (IOException absent) {
            lines = List.of();
        }
        return lines.stream().skip(headings).map(line -> line.split("\\s+", 0));
    }
}
