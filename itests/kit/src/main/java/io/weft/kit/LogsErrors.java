package io.weft.kit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a test that provokes logged errors on purpose, so that the {@link Audit} lets those pass. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface LogsErrors {
    /** A regular expression that is found in the first line of each. */
    String value();
}
