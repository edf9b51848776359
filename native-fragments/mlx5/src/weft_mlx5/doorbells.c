/* The barriers towards a ConnectX card, and the writes to its registers. Java's fences order only between CPUs. */
#include <endian.h>
#include <stdint.h>

#if defined(__x86_64__)
#define ORDER_WRITES_FOR_DEVICE() __asm__ volatile("" ::: "memory")
#define ORDER_READS_FROM_DEVICE() __asm__ volatile("lfence" ::: "memory")
#define FLUSH_WRITE_COMBINING() __asm__ volatile("sfence" ::: "memory")
#elif defined(__aarch64__)
#define ORDER_WRITES_FOR_DEVICE() __asm__ volatile("dmb oshst" ::: "memory")
#define ORDER_READS_FROM_DEVICE() __asm__ volatile("dmb oshld" ::: "memory")
#define FLUSH_WRITE_COMBINING() __asm__ volatile("dsb st" ::: "memory")
#else
#error "this platform's barriers are not known"
#endif

/* The words of a queue pair's doorbell record, and the second word of a completion queue's. */
enum { RECEIVES_POSTED = 0, BLOCKS_POSTED = 1, ARMING = 1 };

void weft_mlx5_ring_receives(volatile uint32_t *record, uint32_t receives)
{
    ORDER_WRITES_FOR_DEVICE();
    record[RECEIVES_POSTED] = htobe32(receives & 0xffff);
}

void weft_mlx5_ring(volatile uint32_t *record, uint32_t receives, uint32_t blocks, volatile uint64_t *reg,
                    const char *ring, uint32_t ring_bytes, uint32_t entry, uint32_t flame_bytes)
{
    weft_mlx5_ring_receives(record, receives);
    /* A card that finds the sends early must find the receives too: the sends may return credits for them. */
    ORDER_WRITES_FOR_DEVICE();
    record[BLOCKS_POSTED] = htobe32(blocks & 0xffff);
    FLUSH_WRITE_COMBINING();
    /* Whole words in ascending order, which memcpy does not promise. */
    uint32_t at = 0;
    do {
        *reg++ = *(const uint64_t *)(ring + ((entry + at) & (ring_bytes - 1)));
        at += sizeof(uint64_t);
    } while (at < flame_bytes);
    FLUSH_WRITE_COMBINING();
}

void weft_mlx5_read_barrier(void)
{
    ORDER_READS_FROM_DEVICE();
}

void weft_mlx5_arm(volatile uint32_t *record, volatile uint64_t *reg, uint32_t word, uint32_t cq_number)
{
    record[ARMING] = htobe32(word);
    FLUSH_WRITE_COMBINING();
    *reg = htobe64((uint64_t)word << 32 | cq_number);
    FLUSH_WRITE_COMBINING();
}
