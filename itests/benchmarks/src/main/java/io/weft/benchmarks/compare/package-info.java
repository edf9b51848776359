/** Ratios and curves from alternated runs of Weft and its peers. */
@NullMarked
package io.weft.benchmarks.compare;

import org.jspecify.annotations.NullMarked;
