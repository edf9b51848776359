/** Starts Felix, runs one command in it, and leaves nothing behind. */
@NullMarked
package io.weft.container;

import org.jspecify.annotations.NullMarked;
