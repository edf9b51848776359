package io.weft.api;

/** What peers may do with a region. An atomic needs the write right, and the read right if it fetches. */
public enum Access {
    REMOTE_READ,
    REMOTE_WRITE
}
