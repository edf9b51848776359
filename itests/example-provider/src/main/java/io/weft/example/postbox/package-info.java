/** A whole provider, as small as one can be. */
@NullMarked
package io.weft.example.postbox;

import org.jspecify.annotations.NullMarked;
