/** Weft's state as a Felix health check. */
@NullMarked
package io.weft.health;

import org.jspecify.annotations.NullMarked;
