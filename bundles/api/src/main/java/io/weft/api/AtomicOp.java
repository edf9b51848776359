package io.weft.api;

/** What an atomic operation does to each target element, given an operand and, for the swaps, a comparand. */
public enum AtomicOp {
    MIN,
    MAX,
    SUM,
    PRODUCT,
    LOGICAL_OR,
    LOGICAL_AND,
    BITWISE_OR,
    BITWISE_AND,
    LOGICAL_XOR,
    BITWISE_XOR,
    /** Changes nothing. It takes a result and no operands. */
    READ,
    WRITE,
    /** Stores the operand if comparand == target. */
    SWAP_IF_EQUAL,
    /** Stores the operand if comparand != target. */
    SWAP_IF_NOT_EQUAL,
    /** Stores the operand if comparand &lt;= target. */
    SWAP_IF_LESS_OR_EQUAL,
    /** Stores the operand if comparand &lt; target. */
    SWAP_IF_LESS,
    /** Stores the operand if comparand &gt;= target. */
    SWAP_IF_GREATER_OR_EQUAL,
    /** Stores the operand if comparand &gt; target. */
    SWAP_IF_GREATER,
    /** Stores the operand's bits where the comparand has ones. */
    MASKED_SWAP;

    /** Whether it takes comparands and a result. */
    public boolean compares() {
        return compareTo(SWAP_IF_EQUAL) >= 0;
    }

    /** False for the bitwise operations on floating-point types. */
    public boolean supports(Datatype type) {
        boolean bitwise = this == BITWISE_OR || this == BITWISE_AND || this == BITWISE_XOR || this == MASKED_SWAP;
        return !(bitwise && type.isFloatingPoint());
    }
}
