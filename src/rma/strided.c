#include "rma/strided.h"

#include "rma/access.h"
#include "rma/check.h"

void hy_reject_strides(const char *call, ptrdiff_t dst, ptrdiff_t sst, size_t bsize)
{
    hy_fatal(call, "the strides dst %td and sst %td are too small; make both at least %zu", dst,
             sst, bsize);
}

HY_INLINE void copy_blocks(char *dest, const char *source, halyard_strides_t strides, size_t block)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < strides.count; i++)
        hy_copy(dest + i * strides.dest_step, source + i * strides.source_step, block);
}

/* With a constant size, a block is one load and one store. */
void hy_copy_strided(char *dest, const char *source, const halyard_strides_t *strides)
{
    if (halyard_has_no_gaps(strides)) {
        hy_copy(dest, source, strides->count * strides->block);
        return;
    }
    switch (strides->block) {
#define COPY_SIZED(name, size)                     \
    case size:                                     \
        copy_blocks(dest, source, *strides, size); \
        break;
        HALYARD_STRIDED_SIZES(COPY_SIZED)
    default:
        copy_blocks(dest, source, *strides, strides->block);
    }
}

HY_INLINE bool is_on_host(const void *local)
{
    return hy_is_plain_local(local) || (local && !hy_is_gpu_memory(local));
}

void hy_put_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                    const halyard_strides_t *strides, int pe)
{
    const size_t span = halyard_span(strides, strides->dest_step);
    char *mapped;

    if (is_on_host(source) && hy_mapped(ctx, dest, span, pe, &mapped)) {
        hy_copy_strided(mapped, source, strides);
        return;
    }
    if (span > 0)
        hy_check_symmetric(call, "dest", dest, span);
    hy_route_strided(call, ctx, HY_PUT, dest, (char *)source, strides, pe);
}

void hy_get_strided(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                    const halyard_strides_t *strides, int pe)
{
    const size_t span = halyard_span(strides, strides->source_step);
    char *mapped;

    if (is_on_host(dest) && hy_mapped(ctx, source, span, pe, &mapped)) {
        hy_copy_strided(dest, mapped, strides);
        hy_end_get();
        return;
    }
    if (span > 0)
        hy_check_readable(call, "source", source, span);
    hy_route_strided(call, ctx, HY_GET, (char *)source, dest, strides, pe);
    hy_end_get();
}
