package io.weft.itests.swap;

/** The OSGi frameworks that Weft is tested on. */
public enum Framework {
    FELIX("org.apache.felix.framework"),
    EQUINOX("org.eclipse.osgi");

    final String symbolicName;

    Framework(String symbolicName) {
        this.symbolicName = symbolicName;
    }
}
