package io.weft.provider.mlx5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.ibverbs.Struct;
import io.weft.ibverbs.VerbsAbi;
import io.weft.ibverbs.VerbsLibrary;
import io.weft.itests.rdma.DeviceModel;
import io.weft.provider.rdma.Extent;
import io.weft.provider.rdma.WorkRequest;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The bytes that Java and the fragment write, against those of {@code mlx5dv.h}'s inline functions. */
class RingsTest {
    private static final int BLOCK = Mlx5Abi.MLX5_SEND_WQE_BB;
    private static final int MOST_INLINE = 188;

    private final long seed = Long.getLong("kit.seed", System.nanoTime());
    private final Random random = new Random(seed);
    private final Struct payload = new Struct(MOST_INLINE + 8);
    private final Struct vector = new Struct(Mlx5Abi.Mlx5WqeAv.SIZE);
    private final Struct expected = new Struct(512);
    private final WorkRequest request = new WorkRequest();

    private void randomize(Struct memory) {
        byte[] noise = new byte[memory.bytes.capacity()];
        random.nextBytes(noise);
        memory.bytes.put(0, noise);
    }

    private void randomizeRequest(boolean datagram) {
        request.opcode = datagram
                ? VerbsAbi.IBV_WR_SEND + random.nextInt(2)
                : random.nextInt(VerbsAbi.IBV_WR_ATOMIC_FETCH_AND_ADD + 1);
        request.inline = request.opcode < VerbsAbi.IBV_WR_RDMA_READ && random.nextBoolean();
        request.immediate = random.nextInt();
        request.remoteAddress = random.nextLong();
        request.remoteKey = random.nextInt();
        request.operand = random.nextLong();
        request.comparand = random.nextLong();
        request.remoteQp = random.nextInt(1 << 24);
        request.addressHandle = datagram ? vector.address : 0;
        randomize(payload);
        randomize(vector);
        // The reserved bytes, which libmlx5 leaves zero in a handle.
        vector.bytes.putInt(4, 0).putInt(16, 0);
        int offset = random.nextInt(8);
        int length = request.inline
                ? random.nextInt(MOST_INLINE + 1)
                : random.nextInt(8) == 0 ? 0 : random.nextInt(Integer.MAX_VALUE);
        request.local.set(
                payload.bytes,
                offset,
                length,
                request.inline ? payload.address + offset : random.nextLong(),
                random.nextInt());
    }

    private int encodeInC(boolean signalled, int index) {
        return DeviceModel.weft_model_encode_send(
                request.opcode,
                (request.inline ? VerbsAbi.IBV_SEND_INLINE : 0) | (signalled ? VerbsAbi.IBV_SEND_SIGNALED : 0),
                request.immediate,
                request.local.address,
                request.local.length,
                request.local.key,
                request.remoteAddress,
                request.remoteKey,
                request.operand,
                request.comparand,
                request.addressHandle,
                request.remoteQp,
                PlainRings.QP_NUMBER,
                index,
                expected.address);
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
    @ValueSource(booleans = {false, true})
    void everyEntryAndDoorbellIsAsInC(boolean datagram) {
        System.out.println("-Dkit.seed=" + seed);
        // A small ring, so that entries often wrap, and enough of them to wrap the 16-bit counter.
        try (VerbsLibrary library = PlainRings.openLibrary();
                PlainRings plain = new PlainRings(8, datagram, 16)) {
            int half = 0;
            boolean alone = true;
            for (int block = 0; block < 80_000; ) {
                randomizeRequest(datagram);
                boolean rings = random.nextBoolean();
                int size = encodeInC(rings, block);
                int start = block % 8 * BLOCK;
                block += (size + BLOCK - 1) / BLOCK;
                plain.rings.send(request);
                if (rings) {
                    plain.register.cleared();
                    plain.rings.ring();
                    int rung = alone ? (size + BLOCK - 1) & -BLOCK : Long.BYTES;
                    byte[] register = new byte[2 * PlainRings.FLAME];
                    System.arraycopy(bytes(plain.sendMemory, start, rung), 0, register, half, rung);
                    assertThat(bytes(plain.register, 0, register.length)).isEqualTo(register);
                    assertThat(bigEndian(plain.record, 4)).isEqualTo(block & 0xffff);
                    half ^= PlainRings.FLAME;
                }
                assertThat(bytes(plain.sendMemory, start, size)).isEqualTo(bytes(expected, 0, size));
                alone = rings;
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 32})
    void everyReceiveIsAsInC(int stride) {
        System.out.println("-Dkit.seed=" + seed);
        try (PlainRings plain = new PlainRings(8, false, stride)) {
            for (int posted = 0; posted < 70_000; posted++) {
                Extent target = request.local;
                target.set(
                        payload.bytes,
                        0,
                        random.nextInt(3) * random.nextInt(1 << 30),
                        random.nextLong(),
                        random.nextInt());
                DeviceModel.weft_model_encode_receive(
                        target.address, target.length, target.key, stride, expected.address);
                plain.rings.receive(target);
                plain.rings.ring();
                int size = target.length == 0 ? 16 : stride;
                assertThat(bytes(plain.receiveMemory, posted % PlainRings.ENTRIES * stride, size))
                        .isEqualTo(bytes(expected, 0, size));
                assertThat(bigEndian(plain.record, 0)).isEqualTo((posted + 1) & 0xffff);
            }
        }
    }

    @Test
    void pollingAnEmptyQueueMakesNoNativeCall() {
        try (PlainRings plain = new PlainRings(8, false, 16)) {
            plain.unloadFragment();
            assertThatThrownBy(Doorbells::weft_mlx5_read_barrier).isInstanceOf(UnsatisfiedLinkError.class);
            assertThat(plain.rings.poll(plain.ledger)).isZero();
        }
    }

    @Test
    void anErrorNamesItsRequestAndRetiresTheUnsignalledOnesBeforeIt() {
        try (PlainRings plain = new PlainRings(8, false, 16)) {
            request.opcode = VerbsAbi.IBV_WR_SEND;
            request.inline = true;
            request.local.set(payload.bytes, 0, 100, 0, 0);
            for (int i = 0; i < 4; i++) {
                plain.rings.send(request);
            }
            plain.complete(Mlx5Abi.MLX5_CQE_REQ_ERR, 4, Mlx5Abi.MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR);
            plain.complete(Mlx5Abi.MLX5_CQE_REQ_ERR, 6, Mlx5Abi.MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
            assertThat(plain.rings.poll(plain.ledger)).isEqualTo(2);
            assertThat(plain.ledger.sends()).as("of two blocks each").isEqualTo(2);
            assertThat(plain.ledger.status()).isEqualTo(VerbsAbi.IBV_WC_REM_ACCESS_ERR);
            assertThat(bigEndian(plain.completionRecord, 0)).isEqualTo(2);
        }
    }
}
