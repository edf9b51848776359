/** Datagram endpoints over UDP. One message is one datagram with no header, as in C libfabric. */
@NullMarked
package io.weft.provider.udp;

import org.jspecify.annotations.NullMarked;
