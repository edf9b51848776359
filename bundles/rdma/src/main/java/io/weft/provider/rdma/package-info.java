/** Endpoints on an RDMA device, for any driver of its {@link io.weft.provider.rdma.Rings}. */
@NullMarked
package io.weft.provider.rdma;

import org.jspecify.annotations.NullMarked;
