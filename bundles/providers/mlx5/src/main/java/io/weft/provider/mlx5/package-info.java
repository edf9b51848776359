/** RDMA on ConnectX cards, with their rings driven from Java. */
@NullMarked
package io.weft.provider.mlx5;

import org.jspecify.annotations.NullMarked;
