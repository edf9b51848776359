/** The gni provider: Cray's Aries through uGNI. Unless a type says otherwise, it is used under the gate. */
@NullMarked
package io.weft.provider.gni;

import org.jspecify.annotations.NullMarked;
