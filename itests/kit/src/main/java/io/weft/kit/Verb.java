package io.weft.kit;

import io.weft.api.Operation;

/** A way to access a peer's memory. */
enum Verb {
    WRITE,
    READ,
    ATOMIC,
    FETCH;

    /** An atomic adds 1 to the first word of the range. */
    Operation of(Node node, Block local, Remote range) {
        return switch (this) {
            case WRITE -> node.writing(local, range);
            case READ -> node.reading(local, range);
            case ATOMIC -> node.adding(range.part(0, Long.BYTES));
            case FETCH -> local.resultOf(ATOMIC.of(node, local, range));
        };
    }
}
