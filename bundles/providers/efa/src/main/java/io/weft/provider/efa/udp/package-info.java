/** SRD's guarantees over UDP: selective acknowledgement, a measured timer and congestion control. */
@NullMarked
package io.weft.provider.efa.udp;

import org.jspecify.annotations.NullMarked;
