/** Messages and RMA over TCP, on the wire protocol of C libfabric's {@code tcp} provider. */
@NullMarked
package io.weft.provider.tcp;

import org.jspecify.annotations.NullMarked;
