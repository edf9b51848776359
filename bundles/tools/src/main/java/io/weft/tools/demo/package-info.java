/** Moves a file between two containers while their providers are replaced. */
@NullMarked
package io.weft.tools.demo;

import org.jspecify.annotations.NullMarked;
