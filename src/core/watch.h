/* The CPU's untyped cores for waits and tests on the PE's own symmetric words. */
#ifndef HY_CORE_WATCH_H
#define HY_CORE_WATCH_H

#include "core/access.h"
#include "util/wait.h"

/* Checks the arguments, and reads a word of any segment. */
uint64_t hy_watch_slowly(const char *call, const void *word, size_t size, int cmp);

HY_INLINE uint64_t hy_watch(const char *call, const void *word, size_t size, int cmp)
{
    char *mapped;

    if (!HY_LIKELY(halyard_is_comparison(cmp)) ||
        !hy_mapped_word(SHMEM_CTX_DEFAULT, word, size, hy_job.pe, &mapped))
        return hy_watch_slowly(call, word, size, cmp);
    return hy_shm_load(mapped, size);
}

/* Returns the value that matched. */
HY_INLINE uint64_t hy_wait_until(const char *call, const void *word, int cmp, uint64_t value,
                                 halyard_element_t element)
{
    for (hy_wait_t wait = {0};; hy_wait_step_eagerly(&wait)) {
        const uint64_t seen = hy_watch(call, word, halyard_element_size(element), cmp);

        if (halyard_compare(seen, cmp, value, element))
            return seen;
    }
}

HY_INLINE int hy_test(const char *call, const void *word, int cmp, uint64_t value,
                      halyard_element_t element)
{
    if (halyard_compare(hy_watch(call, word, halyard_element_size(element), cmp), cmp, value,
                        element))
        return 1;
    hy_wait_note_failed_test();
    return 0;
}

#endif
