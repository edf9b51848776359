package io.weft.spi;

/**
 * An application's {@link io.weft.api.Allocation}: a sealed memory file of its own, mapped here. Immutable, and valid
 * until {@link TransportDomain#allocationClosing}.
 *
 * <pre>
 * 0          8                  4096
 * +----------+------------------+----------------------+
 * | id: u64  | unused           | the application's    |
 * +----------+------------------+----------------------+
 * </pre>
 *
 * The id turns to 0 before the memory is freed, so a peer that still finds it after a copy has copied good bytes.
 *
 * @param id a random value that is not 0, and names the file
 * @param descriptor the file's descriptor in this process
 * @param address where the application's bytes start in this process
 * @param size how many there are
 */
public record SharedMemory(long id, int descriptor, long address, int size) {
    public static final int ID_OFFSET = 0;
    public static final int DATA_OFFSET = ID_OFFSET + 4096;
}
