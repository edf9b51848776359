package io.weft.kit;

import io.weft.api.AtomicOp;
import io.weft.api.Datatype;
import java.math.BigInteger;
import java.util.Set;
import java.util.SplittableRandom;

/** The pseudo-code of libfabric's {@code fi_atomic(3)}, in arithmetic that shares nothing with core's. Stateless. */
final class AtomicModel {
    private static final Set<Datatype> SIGNED = Set.of(Datatype.INT8, Datatype.INT16, Datatype.INT32, Datatype.INT64);

    private AtomicModel() {}

    /** The new bits of a target element. Only the low bytes of each argument, and of the result, count. */
    static long apply(AtomicOp op, Datatype type, long target, long operand, long comparand) {
        boolean targetTrue = compare(type, target, 0) != 0;
        boolean operandTrue = compare(type, operand, 0) != 0;
        int order = compare(type, comparand, target);
        return switch (op) {
            case MIN -> compare(type, operand, target) < 0 ? operand : target;
            case MAX -> compare(type, operand, target) > 0 ? operand : target;
            case SUM ->
                type.isFloatingPoint()
                        ? bits(type, real(type, target) + real(type, operand))
                        : integer(type, target).add(integer(type, operand)).longValue();
            case PRODUCT ->
                type.isFloatingPoint()
                        ? bits(type, real(type, target) * real(type, operand))
                        : integer(type, target).multiply(integer(type, operand)).longValue();
            case LOGICAL_OR -> truth(type, targetTrue || operandTrue);
            case LOGICAL_AND -> truth(type, targetTrue && operandTrue);
            case LOGICAL_XOR -> truth(type, targetTrue != operandTrue);
            case BITWISE_OR -> target | operand;
            case BITWISE_AND -> target & operand;
            case BITWISE_XOR -> target ^ operand;
            case READ -> target;
            case WRITE -> operand;
            case SWAP_IF_EQUAL -> order == 0 ? operand : target;
            case SWAP_IF_NOT_EQUAL -> order != 0 ? operand : target;
            case SWAP_IF_LESS_OR_EQUAL -> order <= 0 ? operand : target;
            case SWAP_IF_LESS -> order < 0 ? operand : target;
            case SWAP_IF_GREATER_OR_EQUAL -> order >= 0 ? operand : target;
            case SWAP_IF_GREATER -> order > 0 ? operand : target;
            case MASKED_SWAP -> (operand & comparand) | (target & ~comparand);
        };
    }

    /** A value, often one at an edge of the type. */
    static long sample(Datatype type, SplittableRandom random) {
        if (type.isFloatingPoint()) {
            double[] values = {0, 1, -1, 0.1, -2.5, 1e30, random.nextDouble(-1000, 1000)};
            return bits(type, values[random.nextInt(values.length)]);
        }
        long top = 1L << (Byte.SIZE * type.size() - 1);
        long[] values = {0, 1, -1, top, top - 1, random.nextLong(), random.nextLong()};
        return values[random.nextInt(values.length)];
    }

    /** The little-endian bytes of some elements. */
    static byte[] encode(Datatype type, long... elements) {
        byte[] bytes = new byte[elements.length * type.size()];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (elements[i / type.size()] >>> (Byte.SIZE * (i % type.size())));
        }
        return bytes;
    }

    private static int compare(Datatype type, long left, long right) {
        return type.isFloatingPoint()
                ? (int) Math.signum(real(type, left) - real(type, right))
                : integer(type, left).compareTo(integer(type, right));
    }

    private static BigInteger integer(Datatype type, long bits) {
        int width = Byte.SIZE * type.size();
        BigInteger modulus = BigInteger.ONE.shiftLeft(width);
        BigInteger value = BigInteger.valueOf(bits).mod(modulus);
        return SIGNED.contains(type) && value.testBit(width - 1) ? value.subtract(modulus) : value;
    }

    private static double real(Datatype type, long bits) {
        return type == Datatype.FLOAT ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
    }

    private static long bits(Datatype type, double value) {
        return type == Datatype.FLOAT ? Float.floatToRawIntBits((float) value) : Double.doubleToRawLongBits(value);
    }

    private static long truth(Datatype type, boolean value) {
        return !value ? 0 : type.isFloatingPoint() ? bits(type, 1) : 1;
    }
}
