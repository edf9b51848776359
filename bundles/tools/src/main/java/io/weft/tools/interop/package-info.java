/** Commands that play either side of C libfabric's own test programs. */
@NullMarked
package io.weft.tools.interop;

import org.jspecify.annotations.NullMarked;
