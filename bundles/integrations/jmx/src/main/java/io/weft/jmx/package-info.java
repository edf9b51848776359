/** Weft's counters through JMX. */
@NullMarked
package io.weft.jmx;

import org.jspecify.annotations.NullMarked;
