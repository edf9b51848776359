/** Replaces provider bundles in the running container. */
@NullMarked
package io.weft.tools.swap;

import org.jspecify.annotations.NullMarked;
