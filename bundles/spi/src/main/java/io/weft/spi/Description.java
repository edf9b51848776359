package io.weft.spi;

/**
 * What a provider says of itself, whether or not it can run here. Immutable.
 *
 * @param name lower-case letters and digits
 * @param byNameOnly whether it is probed and used only when hints or settings name it
 * @param evidence what it has run on and been checked against: hardware, Soft-RoCE or a model
 */
public record Description(String name, boolean byNameOnly, String evidence) {}
