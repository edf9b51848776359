/** Other JVM libraries, each at its fastest, doing the work of {@code weft bench}. */
@NullMarked
package io.weft.benchmarks.peers;

import org.jspecify.annotations.NullMarked;
