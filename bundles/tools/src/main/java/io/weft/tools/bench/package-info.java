/** Benchmarks between two processes, through the public API. */
@NullMarked
package io.weft.tools.bench;

import org.jspecify.annotations.NullMarked;
