package io.weft.api;

/**
 * Why a provider does not meet some hints. Immutable.
 *
 * @param provider the provider's name
 * @param attribute the first attribute that did not match
 * @param wanted what the hints asked for
 * @param offered what the provider has
 */
public record Rejection(String provider, String attribute, String wanted, String offered) {
    @Override
    public String toString() {
        return provider + ": " + attribute + ": wanted " + wanted + ", offered " + offered;
    }
}
