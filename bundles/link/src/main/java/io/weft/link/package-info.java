/** The default provider. A session with each peer has a control connection and one sequence of frames in each direction, which travel on the best of its paths: a connection on another provider, called a rail. Unless a type says otherwise, it is used under the gate. */
@NullMarked
package io.weft.link;

import org.jspecify.annotations.NullMarked;
