/* What JNA's direct mapping cannot do without allocating: call through a pointer, and read through one. */
#include <stdint.h>

/* Both platforms pass these arguments in registers, so a function that takes fewer ignores the rest. */
typedef uint64_t (*function)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

uint64_t weft_call(function target, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)
{
    return target(a, b, c, d, e);
}

/* A queue pair and a completion queue both start with their context, which holds the driver's operations. */
int weft_call_operation(char **object, int offset, uint64_t b, uint64_t c)
{
    return (int)(*(function *)(*object + offset))((uint64_t)object, b, c, 0, 0);
}

uint8_t weft_load8(const uint8_t *address)
{
    return *address;
}

uint32_t weft_load32(const uint32_t *address)
{
    return *address;
}

uint64_t weft_load64(const uint64_t *address)
{
    return *address;
}
