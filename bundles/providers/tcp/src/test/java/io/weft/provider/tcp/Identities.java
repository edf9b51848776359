package io.weft.provider.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** TLS contexts with fresh self-signed certificates. Each trusts the friend's alone. */
final class Identities {
    private static final String PASSWORD = "only-for-tests";
    private static final KeyStore FRIENDS_KEY = generate("friend");

    static final SSLContext FRIEND = context(FRIENDS_KEY, FRIENDS_KEY);
    static final SSLContext STRANGER = context(generate("stranger"), FRIENDS_KEY);
    static final SSLContext ANONYMOUS = context(null, FRIENDS_KEY);

    private Identities() {}

    /** The friend with an empty trust store, on which the JDK's trust manager throws an unchecked exception. */
    static SSLContext trustingNobody() throws GeneralSecurityException, IOException {
        KeyStore empty = KeyStore.getInstance("PKCS12");
        empty.load(null, null);
        return context(FRIENDS_KEY, empty);
    }

    private static KeyStore generate(String name) {
        try {
            Path folder = Files.createTempDirectory("weft-tls");
            Path file = folder.resolve("key.p12");
            List<String> command = new ArrayList<>();
            command.add(
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
            command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=" + name));
            command.addAll(List.of("-storepass", PASSWORD, "-keystore", file.toString()));
            Process keytool =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(keytool.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            assertThat(keytool.waitFor()).as(output).isZero();
            KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
            Files.delete(file);
            Files.delete(folder);
            return store;
        } catch (IOException | GeneralSecurityException | InterruptedException fault) {
            throw new AssertionError(fault);
        }
    }

    private static SSLContext context(KeyStore own, KeyStore trusted) {
        try {
            KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
            keys.init(own, PASSWORD.toCharArray());
            TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
            trust.init(trusted);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException fault) {
            throw new AssertionError(fault);
        }
    }
}
