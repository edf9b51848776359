/** Copies a file between two processes. */
@NullMarked
package io.weft.tools.transfer;

import org.jspecify.annotations.NullMarked;
