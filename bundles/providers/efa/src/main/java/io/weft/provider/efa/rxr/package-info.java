/** The RxR protocol, version 4, as C libfabric speaks it, over any lower layer. */
@NullMarked
package io.weft.provider.efa.rxr;

import org.jspecify.annotations.NullMarked;
