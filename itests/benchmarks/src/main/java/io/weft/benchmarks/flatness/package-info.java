/** Benchmarks of how Weft's costs grow with its work. */
@NullMarked
package io.weft.benchmarks.flatness;

import org.jspecify.annotations.NullMarked;
