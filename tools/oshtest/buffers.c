#include "buffers.h"

#include <stdlib.h>

/* The GPU heap grows by at least the first, and a NIC registers memory in windows of twice that. */
enum { BORDER_BYTES = 32 << 20, BORDERS = 2, GROWN_BYTES = (BORDERS + 1) * BORDER_BYTES };

static void *must_have(void *block)
{
    if (!block)
        shmem_global_exit(EXIT_FAILURE);
    return block;
}

memory_t memory_open(const char *name, shmemx_space_t space)
{
    return (memory_t){.name = name,
                      .space = space,
                      .first = must_have(shmemx_space_calloc(space, 1, sizeof(first_block_t)))};
}

void memory_grow(memory_t *memory)
{
    memory->grown = must_have(shmemx_space_malloc(memory->space, GROWN_BYTES));
}

/* The first block starts the heap. An area's first transfer lies across the border. */
char *memory_grown_area(const memory_t *memory, uint64_t choice)
{
    const size_t before_border = 4096;
    const size_t first =
        ((uintptr_t)memory->first - before_border - (uintptr_t)memory->grown) % BORDER_BYTES;
    const size_t which = choice % (BORDERS + 1);

    return memory->grown +
           (which == BORDERS ? GROWN_BYTES - AREA_BYTES : first + which * BORDER_BYTES);
}

void copy_locally(void *dest, const void *source, size_t bytes)
{
    if (shmemx_memcpy(dest, source, bytes) != 0)
        shmem_global_exit(EXIT_FAILURE);
}
