/* The CPU's untyped cores for waits and tests on the PE's own symmetric words. */
#ifndef HY_RMA_WAIT_UNTIL_H
#define HY_RMA_WAIT_UNTIL_H

#include "diag/wait_record.h"
#include "rma/access.h"

/* Checks the arguments, and reads a word of any region. */
uint64_t hy_wait_word_load_slow(const char *call, const void *word, size_t size, int cmp);

/* A wait for one word, and what its latest poll saw. */
typedef struct {
    const void *word;
    int cmp;
    uint64_t wanted, seen;
    halyard_element_t element;
    bool is_unseen; /* The word could not be read. */
} hy_word_wait_t;

const char *hy_comparison_sign(int cmp);
hy_name_t hy_value_name(uint64_t bits, halyard_element_t element);

/* `which` is "the word" or the like. */
void hy_word_wait_describe(const hy_word_wait_t *poll, const char *which, hy_wait_record_t *record);

/* A test has no `wait`. */
HY_COLD void hy_record_word_wait(const hy_wait_t *wait, const char *call, const void *word, int cmp,
                                 uint64_t wanted, uint64_t seen, halyard_element_t element);

HY_INLINE uint64_t hy_wait_word_load(const char *call, const void *word, size_t size, int cmp)
{
    char *mapped;

    if (!HY_LIKELY(halyard_is_comparison(cmp)) ||
        !hy_mapped_word(SHMEM_CTX_DEFAULT, word, size, hy_job.pe, &mapped))
        return hy_wait_word_load_slow(call, word, size, cmp);
    return hy_shm_load(mapped, size);
}

/* Returns the value that matched. */
HY_INLINE uint64_t hy_wait_until(const char *call, const void *word, int cmp, uint64_t value,
                                 halyard_element_t element)
{
    for (hy_wait_t wait = {0};;) {
        const uint64_t seen = hy_wait_word_load(call, word, halyard_element_size(element), cmp);

        if (halyard_compare(seen, cmp, value, element))
            return seen;
        if (hy_wait_step_eagerly(&wait))
            hy_record_word_wait(&wait, call, word, cmp, value, seen, element);
    }
}

HY_INLINE int hy_test(const char *call, const void *word, int cmp, uint64_t value,
                      halyard_element_t element)
{
    const uint64_t seen = hy_wait_word_load(call, word, halyard_element_size(element), cmp);

    if (halyard_compare(seen, cmp, value, element))
        return 1;
    if (hy_wait_after_failed_test())
        hy_record_word_wait(NULL, call, word, cmp, value, seen, element);
    return 0;
}

#endif
