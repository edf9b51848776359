/** The commands, as the launcher and the Gogo shell run them. */
@NullMarked
package io.weft.tools;

import org.jspecify.annotations.NullMarked;
