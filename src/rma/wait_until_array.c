#include "rma/wait_until_array.h"

#include "rma/check.h"
#include "rma/wait_until.h"

#include <stdio.h>

/* 2^32 over the golden ratio. Its multiples spread evenly, and so does every k-th of them. */
#define GOLDEN_STEP 0x9e3779b9U

static HY_THREAD_LOCAL uint32_t start_fraction;

/* Returns whether the array is in GPU memory. */
static bool check(const char *call, const halyard_array_wait_t *array_wait)
{
    const size_t size = halyard_element_size(array_wait->element);

    hy_job_require(call);
    hy_check_comparison(call, array_wait->cmp);
    if (array_wait->count == 0)
        return false;
    if (array_wait->is_vector)
        hy_check_local(call, "cmp_values", array_wait->values);
    hy_check_symmetric(call, "ivars", array_wait->ivars, halyard_bytes(array_wait->count, size));
    hy_check_aligned(call, "ivars", array_wait->ivars, size);
    return hy_is_on_gpu(array_wait->ivars);
}

HY_INLINE bool is_included(const halyard_array_wait_t *array_wait, size_t index)
{
    return !array_wait->status || array_wait->status[index] == 0;
}

HY_INLINE hy_word_wait_t poll_element(const char *call, const halyard_array_wait_t *array_wait,
                                      size_t index, bool on_gpu)
{
    const size_t size = halyard_element_size(array_wait->element);
    const char *ivar = (const char *)array_wait->ivars + index * size;
    const uint64_t wanted = array_wait->is_vector
                                ? hy_shm_load((const char *)array_wait->values + index * size, size)
                                : array_wait->value;
    const uint64_t seen = on_gpu ? hy_wait_word_load_slow(call, ivar, size, array_wait->cmp)
                                 : hy_shm_load(ivar, size);

    return (hy_word_wait_t){ivar, array_wait->cmp, wanted, seen, array_wait->element, false};
}

HY_INLINE bool matches(const char *call, const halyard_array_wait_t *array_wait, size_t index,
                       bool on_gpu)
{
    const hy_word_wait_t poll = poll_element(call, array_wait, index, on_gpu);

    return halyard_compare(poll.seen, poll.cmp, poll.wanted, poll.element);
}

/* The record shows the first element from `index` on that the status array does not exclude. */
HY_COLD static void record_wait(const char *call, const halyard_array_wait_t *array_wait,
                                const hy_wait_t *wait, size_t index, const char *how_many)
{
    hy_wait_record_t record = hy_wait_record_make(wait, wait ? HY_WAIT_WORD : HY_WAIT_TEST, call);
    char which[80];

    while (index + 1 < array_wait->count && !is_included(array_wait, index))
        index++;

    const hy_word_wait_t poll =
        poll_element(call, array_wait, index, hy_is_on_gpu(array_wait->ivars));
    snprintf(which, sizeof which, "%s of %zu words, such as [%zu]", how_many, array_wait->count,
             index);
    hy_word_wait_describe(&poll, which, &record);
    hy_wait_record_post(&record, -1);
}

/* Backs off after a poll that found nothing. Only a wait polls again; a test does not. */
static bool should_poll_again(const char *call, const halyard_array_wait_t *array_wait,
                              hy_wait_t *wait, size_t index, const char *how_many)
{
    if (array_wait->waits ? hy_wait_step(wait) : hy_wait_after_failed_test())
        record_wait(call, array_wait, array_wait->waits ? wait : NULL, index, how_many);
    return array_wait->waits;
}

int hy_wait_array_all(const char *call, const halyard_array_wait_t *array_wait)
{
    const bool on_gpu = check(call, array_wait);
    hy_wait_t wait = {0};

    for (size_t index = 0; index < array_wait->count; index++)
        while (is_included(array_wait, index) && !matches(call, array_wait, index, on_gpu))
            if (!should_poll_again(call, array_wait, &wait, index, "all"))
                return 0;
    return 1;
}

/* Polls from `index` on, wrapping around, until it has found `most` matches or has seen all. */
static size_t find(const char *call, const halyard_array_wait_t *array_wait, size_t index,
                   size_t most, size_t *indices)
{
    const bool on_gpu = check(call, array_wait);
    hy_wait_t wait = {0};
    size_t included = 0, found = 0;

    do {
        for (size_t polled = 0; polled < array_wait->count && found < most; polled++) {
            if (is_included(array_wait, index)) {
                included++;
                if (matches(call, array_wait, index, on_gpu))
                    indices[found++] = index;
            }
            index = index + 1 < array_wait->count ? index + 1 : 0;
        }
    } while (included > 0 && found == 0 && should_poll_again(call, array_wait, &wait, 0, "any"));
    return found;
}

/* Starting somewhere else each time keeps one match from hiding the others for ever. */
size_t hy_wait_array_any(const char *call, const halyard_array_wait_t *array_wait)
{
    size_t index = SIZE_MAX;

    start_fraction += GOLDEN_STEP;
    find(call, array_wait, (size_t)((unsigned __int128)start_fraction * array_wait->count >> 32), 1,
         &index);
    return index;
}

size_t hy_wait_array_some(const char *call, const halyard_array_wait_t *array_wait, size_t *indices)
{
    if (array_wait->count > 0)
        hy_check_local(call, "indices", indices);
    return find(call, array_wait, 0, array_wait->count, indices);
}
