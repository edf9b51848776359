package io.weft.api;

import java.security.MessageDigest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What a domain must have to reach another domain, or one of its regions. The provider gives the bytes their meaning,
 * and must have {@link Capability#AUTHORIZATION_KEYS}. Immutable.
 */
public final class AuthorizationKey {
    /** Under an older API version, opening a domain or a region with a key throws {@code INVALID}. */
    public static final ApiVersion SINCE = new ApiVersion(1, 5);

    public static final int MAX_SIZE = 256;

    private final byte[] bytes;

    private AuthorizationKey(byte[] bytes) {
        this.bytes = bytes;
    }

    /** A key of 1 to {@link #MAX_SIZE} bytes, which are copied. */
    public static AuthorizationKey of(byte[] bytes) {
        if (bytes.length < 1 || bytes.length > MAX_SIZE) {
            throw new IllegalArgumentException(
                    "an authorization key has 1 to " + MAX_SIZE + " bytes, not " + bytes.length);
        }
        return new AuthorizationKey(bytes.clone());
    }

    /** A copy of the bytes. */
    public byte[] bytes() {
        return bytes.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AuthorizationKey key && MessageDigest.isEqual(bytes, key.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    /** Leaves out the bytes, which are secret. */
    @Override
    public String toString() {
        return "authorization key of " + bytes.length + " bytes";
    }
}
