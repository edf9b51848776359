package io.weft.api;

/**
 * The version of libfabric's semantics that an application was written for. Immutable.
 *
 * @param major libfabric's major version
 * @param minor libfabric's minor version
 */
public record ApiVersion(int major, int minor) implements Comparable<ApiVersion> {
    public static final ApiVersion OLDEST = new ApiVersion(1, 0);
    public static final ApiVersion CURRENT = new ApiVersion(2, 6);

    @Override
    public int compareTo(ApiVersion other) {
        return major != other.major ? Integer.compare(major, other.major) : Integer.compare(minor, other.minor);
    }

    @Override
    public String toString() {
        return major + "." + minor;
    }
}
