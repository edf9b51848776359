/** Swaps a provider under traffic between two containers. Start at {@link io.weft.itests.swap.Swaps}. */
@NullMarked
package io.weft.itests.swap;

import org.jspecify.annotations.NullMarked;
