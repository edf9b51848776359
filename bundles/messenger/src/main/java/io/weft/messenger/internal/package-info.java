/** The messenger, on one connected endpoint for each peer. */
@NullMarked
package io.weft.messenger.internal;

import org.jspecify.annotations.NullMarked;
