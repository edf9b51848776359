package io.weft.kit;

/** Where a buffer lives. Providers take a different path for each. */
enum Memory {
    HEAP,
    DIRECT,
    ALLOCATED
}
