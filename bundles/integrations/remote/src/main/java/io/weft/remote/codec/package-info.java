/** Turns values into bytes by their declared types. No class is ever named by the bytes. */
@NullMarked
package io.weft.remote.codec;

import org.jspecify.annotations.NullMarked;
