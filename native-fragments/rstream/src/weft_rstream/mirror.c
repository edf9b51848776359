/* Maps a ring twice in a row, so that a run of bytes across its end is contiguous. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns the address of 2 * size bytes, which the caller unmaps, or a negated errno: EINVAL unless in whole pages. */
int64_t rstream_mirror(int file, int64_t offset, int64_t size)
{
    long page = sysconf(_SC_PAGESIZE);
    if (size <= 0 || size > INT32_MAX || size % page != 0 || offset % page != 0)
        return -EINVAL;

    /* Both halves are reserved first, so that no other thread's mapping can come between them. */
    size_t half = (size_t)size;
    char *ring = mmap(NULL, 2 * half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (ring == MAP_FAILED)
        return -errno;

    for (char *at = ring; at < ring + 2 * half; at += half) {
        if (mmap(at, half, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset) == MAP_FAILED) {
            int error = errno;
            munmap(ring, 2 * half);
            return -error;
        }
    }
    return (int64_t)(intptr_t)ring;
}
