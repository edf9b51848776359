/** Programs that run straight from their source, on a plain class path. */
@NullMarked
package io.weft.examples;

import org.jspecify.annotations.NullMarked;
