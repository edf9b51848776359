package io.weft.remote.codec;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes or reads all of a structure's members in their order. They are joined into one method handle, which the JIT
 * compiler specialises for the structure; a loop, shared by all types, takes twice as long. Thread-safe.
 */
final class Sequence {
    private static final MethodType WRITING = methodType(void.class, Output.class, Object.class);
    private static final MethodType READING = methodType(void.class, Input.class, Object[].class);
    private static final Class<IllegalArgumentException> FAULT = IllegalArgumentException.class;
    private static final MethodHandle WRITE = method(Codec.class, "write", WRITING);
    private static final MethodHandle READ = method(Codec.class, "read", methodType(Object.class, Input.class));
    private static final MethodHandle NAMED = method(Member.class, "named", methodType(FAULT, FAULT));

    private final MethodHandle writer;
    private final MethodHandle reader;

    Sequence(List<Member> members) {
        List<MethodHandle> writes = new ArrayList<>();
        List<MethodHandle> reads = new ArrayList<>();
        for (Member member : members) {
            writes.add(naming(member, MethodHandles.filterArguments(WRITE.bindTo(member.codec()), 1, member.getter())));
            reads.add(naming(member, storing(READ.bindTo(member.codec()), reads.size())));
        }
        writer = join(WRITING, writes);
        reader = join(READING, reads);
    }

    /** {@code (in, fields) -> fields[index] = read(in)} */
    private static MethodHandle storing(MethodHandle read, int index) {
        MethodHandle store = MethodHandles.insertArguments(MethodHandles.arrayElementSetter(Object[].class), 1, index);
        return MethodHandles.permuteArguments(MethodHandles.filterArguments(store, 1, read), READING, 1, 0);
    }

    /** {@code try { step } catch (IllegalArgumentException fault) { throw member.named(fault); }} */
    private static MethodHandle naming(Member member, MethodHandle step) {
        return MethodHandles.catchException(
                step,
                FAULT,
                MethodHandles.filterReturnValue(NAMED.bindTo(member), MethodHandles.throwException(void.class, FAULT)));
    }

    static MethodHandle method(Class<?> owner, String name, MethodType type) {
        try {
            return MethodHandles.lookup().findVirtual(owner, name, type);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError(owner + " has no method " + name, impossible);
        }
    }

    /** By halves, so that a type of many fields needs little stack. */
    private static MethodHandle join(MethodType type, List<MethodHandle> steps) {
        int count = steps.size();
        return switch (count) {
            case 0 -> MethodHandles.empty(type);
            case 1 -> steps.get(0);
            default ->
                MethodHandles.foldArguments(
                        join(type, steps.subList(count / 2, count)), join(type, steps.subList(0, count / 2)));
        };
    }

    void write(Output out, Object structure) {
        try {
            writer.invokeExact(out, structure);
        } catch (Throwable fault) {
            throw unchecked(fault);
        }
    }

    void read(Input in, @Nullable Object[] fields) {
        try {
            reader.invokeExact(in, fields);
        } catch (Throwable fault) {
            throw unchecked(fault);
        }
    }

    private static RuntimeException unchecked(Throwable fault) {
        if (fault instanceof Error error) {
            throw error;
        }
        return fault instanceof RuntimeException unchecked ? unchecked : new UndeclaredThrowableException(fault);
    }
}
