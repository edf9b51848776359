/** Which providers are installed, and which of them meet some hints. */
@NullMarked
package io.weft.core.discovery;

import org.jspecify.annotations.NullMarked;
