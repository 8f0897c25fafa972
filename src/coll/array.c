#include "coll/array.h"

#include "coll/access.h"
#include "gpu/gpu.h"
#include "memory/bounce.h"

/* A heap's reservation counts whole: none of it is the program's own memory. */
static bool is_ordinary(const void *address)
{
    bool is_inside = false;

#pragma GCC unroll 8
    for (int region = HY_REGION_STATIC; region <= HY_REGION_CONSTANT; region++)
        is_inside |=
            hy_region_offset(&hy_regions[region], address) < hy_region_size(&hy_regions[region]);
    return !is_inside && !hy_is_in_reservation(SHMEMX_SPACE_HOST, address) &&
           !hy_is_in_reservation(SHMEMX_SPACE_PINNED, address) && !hy_is_on_gpu(address);
}

hy_array_t hy_array_check_slowly(const char *call, const void *address, size_t bytes,
                                 size_t alignment, bool is_source)
{
    const char *name = is_source ? "source" : "dest";
    const bool is_aligned = ((uintptr_t)address & (alignment - 1)) == 0;
    const hy_region_t *statics = &hy_regions[HY_REGION_STATIC];

    if (hy_region_holds(statics, hy_region_offset(statics, address), bytes) && !hy_settings.check)
        return hy_array(address,
                        (hy_sym_offset_t){HY_REGION_STATIC, hy_region_offset(statics, address)},
                        is_aligned, is_aligned);
    if (!is_ordinary(address)) {
        const hy_sym_offset_t location = hy_check_range(call, name, address, bytes, is_source);

        return hy_array(address, location, is_aligned,
                        is_aligned && !hy_sym_offset_is_on_gpu(location));
    }

    const bool is_plain = hy_is_plain_local(address);
    if (!is_plain)
        hy_check_local(call, name, address);
    if (bytes > PTRDIFF_MAX)
        hy_fatal(call, "%s %p would be larger than any memory; check the number of elements", name,
                 address);
    hy_check_local_range(call, name, address, bytes);
    return hy_array(address, (hy_sym_offset_t){0}, false,
                    is_aligned && (is_plain || !hy_is_gpu_memory(address)));
}

/* A strided put or get needs one symmetric side. */
static void copy_through_bounce(const char *call, const hy_team_t *team, char *dest,
                                const char *source, halyard_strides_t strides)
{
    const size_t most = HY_BOUNCE_BYTES / strides.block;
    char *bounce = hy_bounce_take(call);

    for (size_t done = 0; done < strides.count; done += most) {
        const size_t count = hy_min(strides.count - done, most), size = strides.block;

        hy_put_strided(call, team->context, bounce, source + done * strides.source_step,
                       &(halyard_strides_t){count, size, size, strides.source_step}, hy_job.pe);
        hy_coll_flush(call, team);
        hy_get_strided(call, team->context, dest + done * strides.dest_step, bounce,
                       &(halyard_strides_t){count, size, strides.dest_step, size}, hy_job.pe);
    }
    hy_bounce_give_back(call, bounce);
}

void hy_array_copy_any(const char *call, const hy_team_t *team, void *dest, const void *source,
                       const halyard_strides_t *strides)
{
    if (strides->count == 0 || strides->block == 0)
        return;
    if (hy_is_on_gpu(source)) {
        hy_get_strided(call, team->context, dest, source, strides, hy_job.pe);
    } else if (hy_is_on_gpu(dest)) {
        hy_put_strided(call, team->context, dest, source, strides, hy_job.pe);
    } else if (!hy_is_gpu_memory(dest) && !hy_is_gpu_memory(source)) {
        hy_copy_strided(dest, source, strides);
    } else if (!halyard_has_no_gaps(strides)) {
        copy_through_bounce(call, team, dest, source, *strides);
    } else if (!hy_gpu_copy(call, dest, source, strides->count * strides->block)) {
        hy_fatal(call, "cannot copy an array in GPU memory; check dest, source and the number of "
                       "elements");
    }
}
