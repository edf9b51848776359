/** What the commands share: options, output, a second container, and a session with it. */
@NullMarked
package io.weft.tools.support;

import org.jspecify.annotations.NullMarked;
