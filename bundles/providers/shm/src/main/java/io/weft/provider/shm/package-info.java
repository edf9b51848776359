/** The shm provider: mapped rings between processes. Unless a type says otherwise, it is used under the gate. */
@NullMarked
package io.weft.provider.shm;

import org.jspecify.annotations.NullMarked;
