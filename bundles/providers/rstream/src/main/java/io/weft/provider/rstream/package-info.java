/** Byte streams made of RMA writes into a ring at the peer. All but the provider itself is used under the gate. */
@NullMarked
package io.weft.provider.rstream;

import org.jspecify.annotations.NullMarked;
