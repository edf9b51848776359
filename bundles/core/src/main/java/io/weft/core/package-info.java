/** The registry, and every handle that an application holds. Unless a type says otherwise, it is used under the gate of its domain. */
@NullMarked
package io.weft.core;

import org.jspecify.annotations.NullMarked;
