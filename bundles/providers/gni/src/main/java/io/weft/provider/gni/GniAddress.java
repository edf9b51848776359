package io.weft.provider.gni;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.util.regex.Pattern;

/**
 * Where uGNI reaches something, written {@code gni://NODE.ID}. Immutable.
 *
 * @param node the NIC's address, unsigned
 * @param id the id of a communication domain on it, unsigned
 */
record GniAddress(int node, int id) {
    private static final Pattern TEXT = Pattern.compile("(0|[1-9][0-9]{0,9})\\.(0|[1-9][0-9]{0,9})");

    static GniAddress of(Address address) {
        var parts = TEXT.matcher(address.host());
        if (address.port() != Address.NO_PORT
                || !parts.matches()
                || (Long.parseLong(parts.group(1)) | Long.parseLong(parts.group(2))) >> Integer.SIZE != 0) {
            throw new WeftException(
                    ErrorCode.INVALID,
                    address + " is not gni://NODE.ID, with two 32-bit numbers, such as gni://0.7000");
        }
        return new GniAddress(Integer.parseUnsignedInt(parts.group(1)), Integer.parseUnsignedInt(parts.group(2)));
    }

    Address toAddress() {
        return new Address(
                GniProvider.NAME, Integer.toUnsignedString(node) + "." + Integer.toUnsignedString(id), Address.NO_PORT);
    }

    @Override
    public String toString() {
        return toAddress().toString();
    }
}
