/** What the protocol needs of a lower layer: SRD's guarantees, and optionally RDMA. */
@NullMarked
package io.weft.provider.efa.device;

import org.jspecify.annotations.NullMarked;
