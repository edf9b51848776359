/** The gni provider's own operations, from the {@code extension} methods of a fabric, a domain and an endpoint. */
@Export
@Version("1.0.0")
@NullMarked
package io.weft.api.gni;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
