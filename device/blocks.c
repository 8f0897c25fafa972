/* Under HALYARD_CHECK: the table of symmetric blocks, in which kernels look up each access. */
#include "attachment.h"

#include "cuda/plain.h"
#include "memory/audit.h"
#include "util/settings.h"

/* The GPU's copy changes while kernels run, so an entry stays where it is. */
static halyard_range_t table[HY_MOST_CHECKED_BLOCKS];
static uint64_t count;
static bool has_overflowed;

static void set_count(const char *call, uint64_t new_count)
{
    count = new_count;
    hy_cuda_upload(call, (uintptr_t)&hy_gpu.state.ledger->block_count, &count, sizeof count);
}

static size_t index_of(uint64_t base)
{
    size_t index = 0;

    while (index < count && table[index].base != base)
        index++;
    return index;
}

void hy_gpu_note_block(const char *call, const void *block, size_t bytes)
{
    if (!hy_cuda_context || has_overflowed)
        return;

    const size_t known = index_of((uintptr_t)block), index = known < count ? known : index_of(0);
    if (index == HY_MOST_CHECKED_BLOCKS) {
        if (hy_gpu.state.my_pe == 0)
            hy_warn(call,
                    "HALYARD_CHECK no longer covers kernels, because there are over %d blocks",
                    HY_MOST_CHECKED_BLOCKS);
        has_overflowed = true;
        set_count(call, 0);
        return;
    }
    table[index] = (halyard_range_t){bytes > 0 ? (uintptr_t)block : 0, bytes};
    hy_cuda_upload(call, hy_gpu.blocks + index * sizeof *table, &table[index], sizeof *table);
    if (index == count)
        set_count(call, count + 1);
}

void hy_gpu_blocks_start(const char *call)
{
    if (!hy_settings.check)
        return;
    count = 0;
    has_overflowed = false;
    hy_cuda_upload(call, (uintptr_t)&hy_gpu.state.ledger->blocks, &hy_gpu.blocks,
                   sizeof hy_gpu.blocks);
    for (int i = HY_SEGMENT_STATIC; i < HY_SEGMENT_COUNT; i++)
        if (hy_segment_size(&hy_segments[i]) > 0)
            hy_gpu_note_block(call, hy_segments[i].base, hy_segment_size(&hy_segments[i]));
    hy_audit_each_live(call, hy_gpu_note_block);
}
