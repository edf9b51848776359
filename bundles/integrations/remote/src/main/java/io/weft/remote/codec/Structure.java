package io.weft.remote.codec;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The codec of a type whose values travel as named fields. Fields are matched by name, so the two sides may differ: one
 * that only the writer has is skipped. Thread-safe.
 */
abstract class Structure implements Codec {
    /** In place of a field that the writer lacks. */
    static final Object ABSENT = new Object();

    final Class<?> type;
    private final List<String> names;
    private final Member[] members;
    private final Sequence sequence;
    private final byte[] layout;
    private final int[] inOrder;

    Structure(Class<?> type, List<Member> members) {
        this.type = type;
        this.members = members.toArray(Member[]::new);
        names = members.stream().map(Member::name).toList();
        sequence = new Sequence(members);
        layout = Layout.describe(type.getName(), names);
        inOrder = IntStream.range(0, names.size()).toArray();
    }

    /** Makes a value of its fields, some of which may be {@link #ABSENT}. */
    abstract @Nullable Object build(@Nullable Object[] fields) throws ReflectiveOperationException;

    boolean canWrite(Object value) {
        return type.isInstance(value);
    }

    @Override
    public final void write(Output out, @Nullable Object value) {
        out.begin(Kind.STRUCTURE, value);
        if (value == null) {
            return;
        } else if (!canWrite(value)) {
            throw undeclared(type, value);
        }
        out.budget.enter();
        out.layout(layout);
        sequence.write(out, value);
        out.budget.leave();
    }

    @Override
    public final @Nullable Object read(Input in) {
        if (in.peek() != Kind.STRUCTURE && in.peek() != Kind.NULL) {
            throw Input.mismatch(in.peek(), type.getName());
        } else if (!in.begin(Kind.STRUCTURE)) {
            return null;
        }
        in.budget.enter();
        int[] match = in.layout().match(this);
        @Nullable Object[] fields = new Object[members.length];
        if (match == inOrder) {
            sequence.read(in, fields);
        } else {
            readOtherVersion(in, match, fields);
        }
        in.budget.leave();
        try {
            return build(fields);
        } catch (ReflectiveOperationException refused) {
            throw new IllegalArgumentException(type.getName() + " refused: " + refused.getCause(), refused);
        }
    }

    private void readOtherVersion(Input in, int[] match, @Nullable Object[] fields) {
        // An absent field takes room, though no bytes.
        in.budget.items(Math.max(0, members.length - match.length));
        Arrays.fill(fields, ABSENT);
        for (int index : match) {
            if (index < 0) {
                in.skipValue();
                continue;
            }
            try {
                fields[index] = members[index].codec().read(in);
            } catch (IllegalArgumentException fault) {
                throw members[index].named(fault);
            }
        }
    }

    /** Fills in what stands for each absent field. */
    final @Nullable Object[] completed(@Nullable Object[] fields) {
        for (int i = 0; i < fields.length; i++) {
            if (fields[i] == ABSENT) {
                fields[i] = members[i].codec().absent();
            }
        }
        return fields;
    }

    final int @Nullable [] matchIfSame(ByteBuffer sent) {
        return sent.equals(ByteBuffer.wrap(layout)) ? inOrder : null;
    }

    final int[] match(String sentType, List<String> sentFields) {
        if (!sentType.equals(type.getName())) {
            throw Input.mismatch(sentType, type.getName());
        }
        return sentFields.stream().mapToInt(names::indexOf).toArray();
    }

    /** A subclass would lose its own fields on the way. */
    static void requireExactly(Class<?> type, Object value) {
        if (value.getClass() != type) {
            throw undeclared(type, value);
        }
    }

    static IllegalArgumentException undeclared(Class<?> type, Object value) {
        return new IllegalArgumentException("the interface declares " + type.getName() + ", and not "
                + value.getClass().getName());
    }
}
