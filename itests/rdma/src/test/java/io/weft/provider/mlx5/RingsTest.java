package io.weft.provider.mlx5;

import static io.weft.testing.Bytes.assertSameBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.ibverbs.Indirect;
import io.weft.ibverbs.Struct;
import io.weft.ibverbs.VerbsAbi;
import io.weft.ibverbs.VerbsAbi.IbvMr;
import io.weft.ibverbs.VerbsAbi.IbvMw;
import io.weft.provider.rdma.Rings;
import io.weft.provider.rdma.WorkRequest;
import io.weft.testing.Bytes;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The bytes that Java and the fragment write, against those of the real libmlx5. */
@Timeout(300)
class RingsTest {
    private static final int BLOCK = Mlx5Abi.MLX5_SEND_WQE_BB;
    private static final int MOST_INLINE = RealQueuePair.INLINE;

    private final Random random = Bytes.seeded();
    private final Struct payload = new Struct(MOST_INLINE + 8);

    private final WorkRequest request = new WorkRequest();

    private void randomizeRequest(Rings.Service service, RealQueuePair real) {
        request.opcode = switch (service) {
            case CONNECTED -> random.nextInt(VerbsAbi.IBV_WR_BIND_MW + 1);
            case DATAGRAM -> VerbsAbi.IBV_WR_SEND + random.nextInt(2);
            case ETHERNET -> VerbsAbi.IBV_WR_SEND;
        };
        boolean frame = service == Rings.Service.ETHERNET;
        request.inline = request.opcode < VerbsAbi.IBV_WR_RDMA_READ && random.nextBoolean();
        request.immediate = random.nextInt();
        request.remoteAddress = random.nextLong();
        request.remoteKey = random.nextInt();
        request.operand = random.nextLong();
        request.comparand = random.nextLong();
        request.remoteQp = random.nextInt(1 << 24);
        request.addressHandle = real.addressHandle;
        request.window = real.window;
        request.windowKey = Indirect.intAt(real.window + IbvMw.RKEY);
        request.region = real.region;
        int offset = random.nextInt(8);
        int length = switch (request.opcode) {
            case VerbsAbi.IBV_WR_ATOMIC_CMP_AND_SWP, VerbsAbi.IBV_WR_ATOMIC_FETCH_AND_ADD -> Long.BYTES;
            case VerbsAbi.IBV_WR_LOCAL_INV -> 0;
            case VerbsAbi.IBV_WR_BIND_MW -> 1 + random.nextInt(1 << 30);
            default ->
                request.inline || frame
                        ? random.nextInt(frame ? 42 : 0, MOST_INLINE + 1)
                        : random.nextInt(3) * random.nextInt(1 << 30);
        };
        long address = request.inline || frame ? payload.address + offset : random.nextLong();
        request.local.set(payload.bytes, offset, length, address, Indirect.intAt(real.region + IbvMr.LKEY));
    }

    private static byte[] bytes(Struct memory, int from, int length) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = memory.bytes.get((from + i) % memory.bytes.capacity());
        }
        return bytes;
    }

    private static int bigEndian(Struct memory, int at) {
        return Integer.reverseBytes(memory.bytes.getInt(at));
    }

    @ParameterizedTest
    @EnumSource
    void everyEntryIsAsThatOfIbvPostSend(Rings.Service service) {
        // A small ring, so that entries often wrap. CounterWrapTest goes past the end of the counters.
        try (RealQueuePair real = new RealQueuePair(service);
                PlainRings plain = new PlainRings(
                        real.sends.capacity() / BLOCK, real.number, service, new Mlx5Driver()::addressVector)) {
            for (int round = 0; round < 2000; round++) {
                // Neither writes the padding, and libmlx5 leaves some reserved fields as they are.
                real.sends.put(0, plain.sendMemory.cleared(), 0, real.sends.capacity());
                Bytes.filled(payload.bytes, random.nextLong());
                int batch = 1 + random.nextInt(RealQueuePair.DEPTH);
                for (int i = 0; i < batch; i++) {
                    randomizeRequest(service, real);
                    real.rings.send(request);
                    plain.rings.send(request);
                }
                plain.register.cleared();
                assertThat(real.rings.ring() && plain.rings.ring()).isTrue();
                assertSameBytes(plain.sendMemory.bytes, real.sends);
                assertDoorbell(plain, round % 2 * PlainRings.FLAME, batch == 1 && !plain.sends.lastIsBare());
                real.takeBack(batch);
            }
        }
    }

    private static void assertDoorbell(PlainRings plain, int half, boolean whole) {
        int rung = whole ? plain.sends.lastBytes() : Long.BYTES;
        byte[] register = new byte[2 * PlainRings.FLAME];
        System.arraycopy(bytes(plain.sendMemory, plain.sends.lastOffset(), rung), 0, register, half, rung);
        assertSameBytes(plain.register.bytes, ByteBuffer.wrap(register));
        assertThat(bigEndian(plain.record, 4)).isEqualTo(plain.sends.blocksPosted() & 0xffff);
    }

    @Test
    void everyReceiveIsAsThatOfIbvPostRecv() {
        try (RealQueuePair real = new RealQueuePair(Rings.Service.CONNECTED);
                PlainRings plain = new PlainRings(8)) {
            for (int round = 1; round <= 20; round++) {
                for (int i = 0; i < PlainRings.ENTRIES; i++) {
                    request.local.set(
                            payload.bytes,
                            0,
                            random.nextInt(3) * random.nextInt(1 << 30),
                            random.nextLong(),
                            random.nextInt());
                    real.rings.receive(request.local);
                    plain.rings.receive(request.local);
                }
                assertThat(real.rings.ring() && plain.rings.ring()).isTrue();
                assertSameBytes(plain.receiveMemory.bytes, real.receives);
                assertThat(bigEndian(plain.record, 0)).isEqualTo(round * PlainRings.ENTRIES);
                real.takeBack(PlainRings.ENTRIES);
            }
        }
    }

    @Test
    void pollingAnEmptyQueueMakesNoNativeCall() {
        try (PlainRings plain = new PlainRings(8)) {
            plain.unloadFragment();
            assertThatThrownBy(Doorbells::weft_mlx5_read_barrier).isInstanceOf(UnsatisfiedLinkError.class);
            assertThat(plain.poll()).isZero();
        }
    }

    @Test
    void anErrorNamesItsRequestAndRetiresTheUnsignalledOnesBeforeIt() {
        try (PlainRings plain = new PlainRings(8)) {
            request.opcode = VerbsAbi.IBV_WR_SEND;
            request.inline = true;
            request.local.set(payload.bytes, 0, 100, 0, 0);
            for (int i = 0; i < 4; i++) {
                plain.rings.send(request);
            }
            plain.complete(Mlx5Abi.MLX5_CQE_REQ_ERR, 4, Mlx5Abi.MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR);
            plain.complete(Mlx5Abi.MLX5_CQE_REQ_ERR, 6, Mlx5Abi.MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
            assertThat(plain.poll()).isEqualTo(2);
            assertThat(plain.ledger.sends()).as("of two blocks each").isEqualTo(2);
            assertThat(plain.ledger.status()).isEqualTo(VerbsAbi.IBV_WC_REM_ACCESS_ERR);
            assertThat(bigEndian(plain.completionRecord, 0)).isEqualTo(2);
        }
    }
}
