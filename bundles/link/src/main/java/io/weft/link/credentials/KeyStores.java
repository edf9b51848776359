package io.weft.link.credentials;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.link.settings.LinkSettings;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import io.weft.spi.support.Sockets;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/**
 * Makes TLS contexts of the key stores that the settings name. Opening a store is slow by design, so the last few
 * contexts are kept by the stores' content: a file's time and size can stay the same through a change. Thread-safe.
 */
final class KeyStores {
    private static final int LONGEST_FILE = 16 << 20;
    private static final int KEPT = 16;

    private record Opened(SSLContext context, List<X509Certificate> own) {}

    private record Store(Setting<String> setting, File file) {
        byte[] content() {
            try {
                if (!file.isFile() || file.length() > LONGEST_FILE) {
                    throw unusable("there is no such file of at most " + LONGEST_FILE + " bytes");
                }
                return Files.readAllBytes(file.toPath());
            } catch (IOException fault) {
                throw unusable("it cannot be read (" + fault + ")");
            }
        }

        KeyStore open(char[] password) {
            try {
                return KeyStore.getInstance(file, password);
            } catch (GeneralSecurityException | IOException | IllegalArgumentException fault) {
                throw unusable(Sockets.explain(fault) + "; check the file and link.tls.password");
            }
        }

        WeftException unusable(String cause) {
            return new WeftException(ErrorCode.INVALID, "cannot use " + setting.key() + " " + file + ": " + cause);
        }
    }

    private final Map<String, Opened> byContent = Collections.synchronizedMap(new LinkedHashMap<>(KEPT, 1, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, Opened> usedLongestAgo) {
            return size() > KEPT;
        }
    });

    /** Called outside the gate. */
    SSLContext load(Settings settings) {

        String keyStore = settings.get(LinkSettings.KEY_STORE);
        String trustStore = settings.get(LinkSettings.TRUST_STORE);
        if (keyStore.isEmpty()) {
            throw new WeftException(
                    ErrorCode.INVALID, "link.tls.truststore or link.tls.password is set, so link.tls.keystore must be");
        }
        Store keys = new Store(LinkSettings.KEY_STORE, new File(keyStore));
        Store trust = trustStore.isEmpty() ? keys : new Store(LinkSettings.TRUST_STORE, new File(trustStore));
        try {
            Opened opened = findOrOpen(keys, trust, settings.get(LinkSettings.STORE_PASSWORD));
            if (opened.own.stream().noneMatch(KeyStores::isAcceptable)) {
                X509Certificate first = opened.own.get(0);
                throw keys.unusable("its certificate is valid only from "
                        + first.getNotBefore().toInstant() + " to "
                        + first.getNotAfter().toInstant());
            }
            return opened.context;
        } catch (GeneralSecurityException fault) {
            throw keys.unusable(Sockets.explain(fault) + "; the key's password must be link.tls.password too");
        }
    }

    private Opened findOrOpen(Store keys, Store trust, String password) throws GeneralSecurityException {
        String content = fingerprint(keys, trust, password);
        Opened opened = byContent.get(content);
        if (opened == null) {
            opened = open(keys, trust, password.toCharArray());
            // A store that changed meanwhile must not be remembered as the old one.
            if (content.equals(fingerprint(keys, trust, password))) {
                byContent.put(content, opened);
            }
        }
        return opened;
    }

    private static String fingerprint(Store keys, Store trust, String password) throws GeneralSecurityException {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        StringBuilder all = new StringBuilder();
        for (byte[] part : List.of(keys.content(), trust.content(), password.getBytes(StandardCharsets.UTF_8))) {
            all.append(HexFormat.of().formatHex(digest.digest(part)));
        }
        return all.toString();
    }

    private static Opened open(Store keys, Store trust, char[] password) throws GeneralSecurityException {
        KeyStore ours = keys.open(password);
        List<X509Certificate> own = new ArrayList<>();
        for (String alias : Collections.list(ours.aliases())) {
            if (ours.isKeyEntry(alias) && ours.getCertificate(alias) instanceof X509Certificate certificate) {
                own.add(certificate);
            }
        }
        if (own.isEmpty()) {
            throw keys.unusable("it holds no private key with a certificate");
        }
        KeyManagerFactory keyManagers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keyManagers.init(ours, password);
        TrustManagerFactory trustManagers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trustManagers.init(trust.equals(keys) ? ours : trust.open(password));
        if (trustManagers.getTrustManagers()[0] instanceof X509TrustManager manager
                && manager.getAcceptedIssuers().length == 0) {
            throw trust.unusable("it holds no certificate to trust");
        }
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keyManagers.getKeyManagers(), trustManagers.getTrustManagers(), null);
        return new Opened(context, own);
    }

    /** A self-signed certificate is trusted as it stands, and the JDK does not look at its dates. */
    private static boolean isAcceptable(X509Certificate certificate) {
        try {
            certificate.checkValidity();
            return true;
        } catch (CertificateException outOfDate) {
            return certificate.getIssuerX500Principal().equals(certificate.getSubjectX500Principal());
        }
    }
}
