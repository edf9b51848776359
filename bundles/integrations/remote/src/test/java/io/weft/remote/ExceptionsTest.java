package io.weft.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.URISyntaxException;
import java.sql.SQLException;
import java.text.ParseException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.osgi.framework.ServiceException;

@Timeout(120)
@SuppressWarnings("serial")
class ExceptionsTest {
    static class Bare extends Exception {}

    static class Caused extends Exception {
        Caused(String message, Throwable cause) {
            super(message, cause);
        }
    }

    static class NoAccount extends Exception {
        private final String id;

        NoAccount(String id) {
            super("no account " + id);
            this.id = id;
        }

        public String getId() {
            return id;
        }
    }

    record Amount(long cents) {}

    /** Its parameters are in another order than its fields, and one field is set afterwards. */
    static class Refused extends Exception {
        final String from;
        final String to;
        final Amount amount;
        int attempts;

        Refused(Amount amount, String to, String from) {
            super("refused", null);
            this.from = from;
            this.to = to;
            this.amount = amount;
        }

        Refused after(int count) {
            attempts = count;
            return this;
        }
    }

    static class Forgetful extends Exception {
        Forgetful(String id) {
            super("no " + id);
        }
    }

    static class Holding extends Exception {
        final Runnable retry;

        Holding(Runnable retry) {
            this.retry = retry;
        }
    }

    abstract static sealed class Declined extends Exception {}

    static final class Expired extends Declined {}

    interface Failing<E extends Exception> {
        void fail()
                throws E, Bare, Declined, Caused, NoAccount, Refused, Forgetful, Holding, URISyntaxException,
                        SQLException;
    }

    interface Bank extends Failing<ParseException> {}

    private final Pair pair = new Pair();

    @AfterEach
    void close() {
        pair.close();
    }

    @SuppressWarnings("unchecked")
    private static <E extends Exception> void raise(Exception fault) throws E {
        throw (E) fault;
    }

    private Throwable arrivalOf(Exception fault) {
        return catchThrowable(pair.remote(Bank.class, () -> ExceptionsTest.<RuntimeException>raise(fault))::fail);
    }

    static List<Exception> rebuildable() {
        return List.of(
                new Bare(),
                new Expired(),
                new Caused("no ledger", new Error()),
                new NoAccount("42"),
                new Refused(new Amount(5), "b", "a").after(3),
                new Refused(null, "same", "same"),
                new Holding(null),
                new URISyntaxException("a b", "a space", 1),
                new ParseException("no date", 3),
                new SQLException("deadlock", "40001", 1213),
                new IllegalStateException());
    }

    @ParameterizedTest
    @MethodSource("rebuildable")
    void aDeclaredExceptionArrivesWithItsMessageAndState(Exception fault) throws Exception {
        Throwable arrived = arrivalOf(fault);

        assertThat(arrived).isExactlyInstanceOf(fault.getClass()).hasMessage(fault.getMessage());
        for (Field field : fault.getClass().getDeclaredFields()) {
            if (field.trySetAccessible()) {
                assertThat(field.get(arrived)).as(field.getName()).isEqualTo(field.get(fault));
            }
        }
        for (Method getter : fault.getClass().getDeclaredMethods()) {
            if (getter.getName().startsWith("get")) {
                assertThat(getter.invoke(arrived)).as(getter.getName()).isEqualTo(getter.invoke(fault));
            }
        }
        assertThat(arrived)
                .hasStackTraceContaining("at the server")
                .hasStackTraceContaining("ExceptionsTest.rebuildable");
    }

    @Test
    void theServersCauseArrivesAsPlainText() {
        assertThat(arrivalOf(new Caused("no ledger", new IOException("disk \u001b[2Jfull"))))
                .cause()
                .hasMessageContaining("Caused by: java.io.IOException: disk ?[2Jfull");
    }

    @Test
    void oneThatCannotBeMadeAsItWasIsNamedInstead() {
        for (Exception fault : List.of(new Forgetful("42"), new Holding(() -> {}))) {
            assertThat(arrivalOf(fault)).isInstanceOf(ServiceException.class).hasMessage(fault.toString());
        }
    }
}
