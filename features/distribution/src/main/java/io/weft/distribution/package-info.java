/** Derives every form of deployment from the bundles' manifests. It runs in the build, and is not shipped. */
@NullMarked
package io.weft.distribution;

import org.jspecify.annotations.NullMarked;
