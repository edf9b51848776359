/** Weft's counters through Micrometer. */
@NullMarked
package io.weft.micrometer;

import org.jspecify.annotations.NullMarked;
