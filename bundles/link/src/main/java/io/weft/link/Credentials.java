package io.weft.link;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Settings;
import java.io.File;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * How one endpoint proves itself and protects its traffic. Immutable.
 *
 * @param secret what every peer must prove
 * @param tls keys and trust for mutual TLS; null for none
 */
record Credentials(Secret secret, @Nullable SSLContext tls) {
    static Credentials of(EndpointSpec spec, Settings settings) {
        return new Credentials(Secret.load(settings), spec.tls() != null ? spec.tls() : fromKeyStores(settings));
    }

    private static @Nullable SSLContext fromKeyStores(Settings settings) {
        String keyStore = settings.get(LinkSettings.KEY_STORE);
        String trustStore = settings.get(LinkSettings.TRUST_STORE);
        if (keyStore.isEmpty()) {
            if (!trustStore.isEmpty()) {
                throw new WeftException(ErrorCode.INVALID, "link.tls.truststore is set, so link.tls.keystore must be");
            }
            return null;
        }
        char[] password = settings.get(LinkSettings.STORE_PASSWORD).toCharArray();
        try {
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(KeyStore.getInstance(new File(keyStore), password), password);
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(KeyStore.getInstance(new File(trustStore.isEmpty() ? keyStore : trustStore), password));
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException | IOException | IllegalArgumentException fault) {
            throw new WeftException(
                    ErrorCode.INVALID, "cannot read link.tls.keystore or link.tls.truststore: " + fault.getMessage());
        }
    }
}
