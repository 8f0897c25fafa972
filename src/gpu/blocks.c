#include "gpu/blocks.h"

#include "cuda/driver_copy.h"
#include "gpu/gpu.h"
#include "gpu/state.h"
#include "memory/audit.h"
#include "util/settings.h"

static const halyard_block_t vacant = {1, 1}, everything = {0, UINT64_MAX};

/*
 * The CPU's copy of the table. The GPU's copy changes while kernels read it, so entries never move.
 */
static halyard_block_t table[HY_MOST_CHECKED_BLOCKS];
static size_t count;

static void set_entry(const char *call, size_t index, halyard_block_t block)
{
    table[index] = block;
    count = hy_max(count, index + 1);
    hy_cuda_upload(call, hy_gpu.blocks + index * sizeof block, &block, sizeof block);
}

static size_t index_of(uint64_t start)
{
    size_t index = 0;

    while (index < count && table[index].start != start)
        index++;
    return index;
}

void hy_gpu_note_block(const char *call, const void *block, size_t bytes)
{
    const uint64_t start = (uintptr_t)block;

    if (!hy_cuda_context_lives() || (count > 0 && table[0].end == everything.end))
        return;

    const size_t known = index_of(start), index = known < count ? known : index_of(vacant.start);
    if (index < HY_MOST_CHECKED_BLOCKS) {
        set_entry(call, index, bytes > 0 ? (halyard_block_t){start, start + bytes} : vacant);
        return;
    }
    if (hy_gpu.state.my_pe == 0)
        hy_warn(call, "HALYARD_CHECK no longer covers kernels, because there are over %d blocks",
                HY_MOST_CHECKED_BLOCKS);
    set_entry(call, 0, everything);
}

void hy_gpu_blocks_start(const char *call)
{
    if (!hy_settings.check)
        return;
    count = 0;
    hy_audit_each_live(call, hy_gpu_note_block);
}
