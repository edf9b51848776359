/** What runs inside a container under test. */
@Export
@Version("1.0.0")
@NullMarked
package io.weft.itests.swap.agent;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
