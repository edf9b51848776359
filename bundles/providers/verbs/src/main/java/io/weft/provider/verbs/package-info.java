/** RDMA on any InfiniBand, RoCE or iWARP card, through libibverbs. */
@NullMarked
package io.weft.provider.verbs;

import org.jspecify.annotations.NullMarked;
