/** The tests that JUnit runs inside the framework. Those under src/test start containers from outside. */
@NullMarked
package io.weft.itests.container;

import org.jspecify.annotations.NullMarked;
