package io.weft.api;

/**
 * The rail that carries a link endpoint's messages to one peer. Immutable.
 *
 * @param provider the rail's provider
 * @param version the version that its running code reports on this side
 * @param reason why this rail, and why no better one
 */
public record Route(String provider, String version, String reason) {}
