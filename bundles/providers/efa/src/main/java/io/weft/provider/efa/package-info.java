/** Amazon's RxR protocol on EFA devices and on UDP: the provider, its settings, and the way through shm. */
@NullMarked
package io.weft.provider.efa;

import org.jspecify.annotations.NullMarked;
