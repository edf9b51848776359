/** Who runs when: the gate of a domain, the polling of its sources, its timers, and the thread that drives it when nobody else does. Unless a type says otherwise, it is used under the gate. */
@NullMarked
package io.weft.core.progress;

import org.jspecify.annotations.NullMarked;
