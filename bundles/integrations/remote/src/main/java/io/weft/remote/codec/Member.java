package io.weft.remote.codec;

import java.lang.invoke.MethodHandle;

/**
 * A field of a structure. Immutable.
 *
 * @param getter takes the structure as an {@code Object}, and returns the field as one
 */
record Member(Class<?> owner, String name, MethodHandle getter, Codec codec) {
    /** A fault that names its field already. */
    private static final class InField extends IllegalArgumentException {
        private static final long serialVersionUID = 1;

        InField(String field, IllegalArgumentException fault) {
            super(field + ": " + fault.getMessage(), fault);
        }
    }

    /** The fault, with this field's name unless it has an inner one's. */
    IllegalArgumentException named(IllegalArgumentException fault) {
        return fault instanceof InField ? fault : new InField(owner.getName() + "." + name, fault);
    }
}
