/** The bridge to the system's C libfabric. Start at {@link io.weft.provider.libfabric.LibfabricProvider}. */
@NullMarked
package io.weft.provider.libfabric;

import org.jspecify.annotations.NullMarked;
