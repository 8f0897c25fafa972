#include "rma/wait_until_array.h"

#include "rma/check.h"
#include "rma/wait_until.h"

#include <stdio.h>

/* 2^32 over the golden ratio. Its multiples spread evenly, and so does every k-th of them. */
#define GOLDEN_STEP 0x9e3779b9U

static HY_THREAD_LOCAL uint32_t start_fraction;

/* Returns whether the array is in GPU memory. */
static bool check(const char *call, const halyard_watch_t *watch)
{
    const size_t size = halyard_element_size(watch->element);

    hy_job_require(call);
    hy_check_comparison(call, watch->cmp);
    if (watch->count == 0)
        return false;
    if (watch->is_vector)
        hy_check_local(call, "cmp_values", watch->values);
    hy_check_symmetric(call, "ivars", watch->ivars, halyard_bytes(watch->count, size));
    hy_check_aligned(call, "ivars", watch->ivars, size);
    return hy_is_on_gpu(watch->ivars);
}

HY_INLINE bool is_watched(const halyard_watch_t *watch, size_t index)
{
    return !watch->status || watch->status[index] == 0;
}

HY_INLINE hy_look_t look_at(const char *call, const halyard_watch_t *watch, size_t index,
                            bool on_gpu)
{
    const size_t size = halyard_element_size(watch->element);
    const char *ivar = (const char *)watch->ivars + index * size;
    const uint64_t wanted = watch->is_vector
                                ? hy_shm_load((const char *)watch->values + index * size, size)
                                : watch->value;
    const uint64_t seen =
        on_gpu ? hy_watch_slowly(call, ivar, size, watch->cmp) : hy_shm_load(ivar, size);

    return (hy_look_t){ivar, watch->cmp, wanted, seen, watch->element, false};
}

HY_INLINE bool matches(const char *call, const halyard_watch_t *watch, size_t index, bool on_gpu)
{
    const hy_look_t look = look_at(call, watch, index, on_gpu);

    return halyard_compare(look.seen, look.cmp, look.wanted, look.element);
}

/* It shows the first element from `index` on that is watched. */
HY_COLD static void leave_memo(const char *call, const halyard_watch_t *watch,
                               const hy_wait_t *wait, size_t index, const char *how_many)
{
    hy_memo_t memo = hy_memo_of(wait, wait ? HY_MEMO_WORD : HY_MEMO_TEST, call);
    char which[80];

    while (index + 1 < watch->count && !is_watched(watch, index))
        index++;

    const hy_look_t look = look_at(call, watch, index, hy_is_on_gpu(watch->ivars));
    snprintf(which, sizeof which, "%s of %zu words, such as [%zu]", how_many, watch->count, index);
    hy_look_describe(&look, which, &memo);
    hy_memo_post(&memo, -1);
}

/* After a look that found nothing: whether to look again. */
static bool persists(const char *call, const halyard_watch_t *watch, hy_wait_t *wait, size_t index,
                     const char *how_many)
{
    if (watch->waits ? hy_wait_step(wait) : hy_wait_after_failed_test())
        leave_memo(call, watch, watch->waits ? wait : NULL, index, how_many);
    return watch->waits;
}

int hy_watch_all(const char *call, const halyard_watch_t *watch)
{
    const bool on_gpu = check(call, watch);
    hy_wait_t wait = {0};

    for (size_t index = 0; index < watch->count; index++)
        while (is_watched(watch, index) && !matches(call, watch, index, on_gpu))
            if (!persists(call, watch, &wait, index, "all"))
                return 0;
    return 1;
}

/* Looks round the array from `index`, until it has found `most` matches or has seen all. */
static size_t find(const char *call, const halyard_watch_t *watch, size_t index, size_t most,
                   size_t *indices)
{
    const bool on_gpu = check(call, watch);
    hy_wait_t wait = {0};
    size_t watched = 0, found = 0;

    do {
        for (size_t looked = 0; looked < watch->count && found < most; looked++) {
            if (is_watched(watch, index)) {
                watched++;
                if (matches(call, watch, index, on_gpu))
                    indices[found++] = index;
            }
            index = index + 1 < watch->count ? index + 1 : 0;
        }
    } while (watched > 0 && found == 0 && persists(call, watch, &wait, 0, "any"));
    return found;
}

/* Starting somewhere else each time keeps one match from hiding the others for ever. */
size_t hy_watch_any(const char *call, const halyard_watch_t *watch)
{
    size_t index = SIZE_MAX;

    start_fraction += GOLDEN_STEP;
    find(call, watch, (size_t)((unsigned __int128)start_fraction * watch->count >> 32), 1, &index);
    return index;
}

size_t hy_watch_some(const char *call, const halyard_watch_t *watch, size_t *indices)
{
    if (watch->count > 0)
        hy_check_local(call, "indices", indices);
    return find(call, watch, 0, watch->count, indices);
}
