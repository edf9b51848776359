/** A distribution provider for Aries Remote Service Admin, over link. */
@NullMarked
package io.weft.remote;

import org.jspecify.annotations.NullMarked;
