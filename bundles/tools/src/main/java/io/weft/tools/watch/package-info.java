/** The commands that show a running container's settings and traffic. */
@NullMarked
package io.weft.tools.watch;

import org.jspecify.annotations.NullMarked;
