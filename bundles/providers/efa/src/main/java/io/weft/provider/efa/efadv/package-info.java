/** Real SRD queue pairs, through the shared verbs binding and libefa. */
@NullMarked
package io.weft.provider.efa.efadv;

import org.jspecify.annotations.NullMarked;
