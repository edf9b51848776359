package io.weft.remote;

import io.weft.remote.codec.Codec;
import io.weft.remote.codec.Input;
import io.weft.remote.codec.Output;
import io.weft.remote.stream.Replies;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.ServiceException;

/**
 * Writes and reads how a call went, or an item or the failure of its stream. Thread-safe.
 *
 * <pre>
 * u8 0, value | u8 1, exception | u8 2, text: why the call or its result was refused
 * </pre>
 */
final class Outcomes {
    private static final int REASON_CHARS = 1000;
    private static final byte RETURNED = 0;
    private static final byte THREW = 1;
    private static final byte REFUSED = 2;

    private final String method;
    private final Faults faults;

    Outcomes(String method, Faults faults) {
        this.method = method;
        this.faults = faults;
    }

    /** The start of a reply, to which its value is added. */
    static Output returned() {
        var out = new Output();
        out.room(1).put(RETURNED);
        return out;
    }

    static boolean isReturned(List<byte[]> reply) {
        return reply.get(0)[0] == RETURNED;
    }

    byte[] threw(Throwable fault) {
        var out = new Output();
        out.room(1).put(THREW);
        try {
            faults.write(out, fault instanceof CompletionException ? causeOf(fault) : fault);
            return out.toBytes();
        } catch (RuntimeException unfit) {
            return refused("it ran, but its " + fault.getClass().getName() + " cannot travel", unfit);
        }
    }

    static byte[] refused(String what, RuntimeException why) {
        var out = new Output();
        out.room(1).put(REFUSED);
        out.text(what + ": " + reason(why));
        return out.toBytes();
    }

    /** Returns what the service returned, or throws what it threw. */
    @Nullable
    Object read(Input in, Function<Input, @Nullable Object> reader) throws Throwable {
        Throwable thrown;
        try {
            byte kind = in.next(1).get();
            if (kind == RETURNED) {
                Object value = reader.apply(in);
                in.requireEnd();
                return value;
            }
            thrown = kind == THREW ? faults.read(in) : failure(in.text(), null);
        } catch (RuntimeException unfit) {
            // Perhaps from a key's own hashCode, which must not pass for the service's exception.
            thrown = failure("it ran, but its result was refused: " + reason(unfit), unfit);
        }
        throw thrown;
    }

    /** For a stream of such items. */
    Replies of(Codec item) {
        return new Replies() {
            @Override
            public byte[] returned(@Nullable Object value) {
                Output out = Outcomes.returned();
                item.write(out, value);
                return out.toBytes();
            }

            @Override
            public byte[] threw(Throwable fault) {
                return Outcomes.this.threw(fault);
            }

            @Override
            public @Nullable Object read(byte[] reply) throws Throwable {
                return Outcomes.this.read(new Input(reply), item::read);
            }

            @Override
            public RuntimeException failure(String why) {
                return Outcomes.this.failure(why, null);
            }
        };
    }

    static String reason(RuntimeException fault) {
        return fault instanceof IllegalArgumentException ? String.valueOf(fault.getMessage()) : fault.toString();
    }

    /** What the caller gets when the fault is not the service's own. A peer's text in it is made fit for a log. */
    ServiceException failure(String why, @Nullable Throwable cause) {
        String plain = why.substring(0, Math.min(why.length(), REASON_CHARS)).replaceAll("[\\p{Cc}\\p{Cf}]", "?");
        return new ServiceException(method + ": " + plain, ServiceException.REMOTE, cause);
    }

    static Throwable causeOf(Throwable wrapper) {
        return Objects.requireNonNullElse(wrapper.getCause(), wrapper);
    }
}
