/* The CPU's untyped cores for strided puts and gets. */
#ifndef HY_CORE_STRIDED_H
#define HY_CORE_STRIDED_H

#include "util/base.h"

#include <halyard/operations.h>

/* `count` blocks. All else is in bytes, and saturates. */
typedef struct {
    size_t count, block;
    size_t dest_step, source_step;
} hy_strides_t;

_Noreturn void hy_reject_strides(const char *call, ptrdiff_t dst, ptrdiff_t sst, size_t bsize);

HY_INLINE hy_strides_t hy_contiguous(size_t bytes)
{
    return (hy_strides_t){1, bytes, bytes, bytes};
}

/* Checks a call's strides, which count elements of `size` bytes. */
HY_INLINE hy_strides_t hy_strides(const char *call, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                                  size_t nblocks, size_t size)
{
    if (nblocks > 1 && bsize > 0 &&
        HY_UNLIKELY(dst < 0 || sst < 0 || (size_t)dst < bsize || (size_t)sst < bsize))
        hy_reject_strides(call, dst, sst, bsize);
    return (hy_strides_t){bsize > 0 ? nblocks : 0, halyard_bytes(bsize, size),
                          halyard_bytes((size_t)dst, size), halyard_bytes((size_t)sst, size)};
}

/* From the first byte of the blocks to the last, on the side that has this `step`. */
HY_INLINE size_t hy_strided_span(const hy_strides_t *strides, size_t step)
{
    if (strides->count == 0)
        return 0;
    return hy_saturating_add(hy_saturating_multiply(strides->count - 1, step), strides->block);
}

void hy_put_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                    const hy_strides_t *strides, int pe);
void hy_get_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                    const hy_strides_t *strides, int pe);

#endif
