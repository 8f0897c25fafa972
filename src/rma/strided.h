/* The CPU's untyped cores for strided puts and gets. */
#ifndef HY_RMA_STRIDED_H
#define HY_RMA_STRIDED_H

#include "util/base.h"

#include <halyard/operations.h>

_Noreturn void hy_reject_strides(const char *call, ptrdiff_t dst, ptrdiff_t sst, size_t bsize);

/* Checks a call's strides, which count elements of `size` bytes. */
HY_INLINE halyard_strides_t hy_strides(const char *call, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                                       size_t nblocks, size_t size)
{
    if (HY_UNLIKELY(!halyard_are_strides(dst, sst, bsize, nblocks)))
        hy_reject_strides(call, dst, sst, bsize);
    return halyard_strides(dst, sst, bsize, nblocks, size);
}

/* Within host memory. */
void hy_copy_strided(char *dest, const char *source, const halyard_strides_t *strides);

void hy_put_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                    const halyard_strides_t *strides, int pe);
void hy_get_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                    const halyard_strides_t *strides, int pe);

#endif
