#include "gpu/registered.h"

#include "boot/job.h"
#include "boot/ring.h"
#include "cuda/mapping.h"
#include "cuda/operand.h"
#include "gpu/cuda_context.h"
#include "gpu/device_state.h"
#include "gpu/gpu.h"
#include "memory/heap.h"
#include "rma/transports.h"
#include "team/sync.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    hy_mappings_t mappings;
    size_t offset; /* In `addresses`. */
} registered_t;

/* One allocation that holds a part of a PE's buffer. The first may start before the buffer. */
typedef struct {
    ptrdiff_t offset; /* From the buffer's start. */
    size_t bytes;     /* 0 if the PE has no more. */
} piece_t;

typedef struct {
    hy_mappings_t *mappings;
    size_t offset;   /* Of the region, in the GPU heap. */
    piece_t *pieces; /* Those of this round, by rank on the host. */
    bool ok;
    hy_reason_t why;
} work_t;

static registered_t registered[HY_MOST_REGISTERED_REGIONS];
static hy_allocator_t addresses; /* They follow the GPU heap's capacity. */

static bool find_piece(char *buffer, size_t offset, piece_t *piece, hy_reason_t *why)
{
    char *start;

    if (!hy_cuda_find_shareable(buffer + offset, &start, &piece->bytes, why))
        return false;
    piece->offset = start - buffer;
    return true;
}

/* Finds how far the allocations reach before the buffer's start, and after it. */
static bool measure(char *buffer, size_t bytes, size_t *before, size_t *after, hy_reason_t *why)
{
    piece_t piece;

    for (*after = 0; *after < bytes; *after = (size_t)piece.offset + piece.bytes) {
        if (!find_piece(buffer, *after, &piece, why))
            return false;
        if (*after == 0)
            *before = (size_t)-piece.offset;
    }
    return true;
}

/* A peer that sends no file descriptor has no more pieces, or has failed and reports that itself.
 */
static void map_piece(const char *call, int pe, int fd, void *context)
{
    work_t *work = context;
    const int rank = hy_node_rank(pe);
    const piece_t *piece = &work->pieces[hy_host_rank(pe)];

    if (work->ok && fd >= 0 &&
        halyard_gpu_access(HALYARD_MEMORY_GPU, rank, hy_job.p2p_levels) != HALYARD_P2P_NONE)
        work->ok = hy_cuda_map_peer(
            call, work->mappings,
            hy_region_at(&hy_regions[SHMEMX_SPACE_DEVICE], work->offset, rank) + piece->offset,
            piece->bytes, fd, &work->why);
}

/* In each round every PE shares one allocation, while it has any left. */
static bool map_all(const char *call, work_t *work, char *buffer, size_t bytes)
{
    work->pieces = hy_allocate(call, (size_t)hy_host.size, sizeof *work->pieces);
    for (size_t done = 0; hy_sync_most(call, &hy_world, work->ok && done < bytes);) {
        piece_t mine = {0};
        int fd = -1;

        if (work->ok && done < bytes) {
            work->ok = find_piece(buffer, done, &mine, &work->why) &&
                       hy_cuda_export(call, buffer + mine.offset, &fd, &work->why);
            done = (size_t)mine.offset + mine.bytes;
        }
        hy_ring_allgather(call, &mine, work->pieces, sizeof mine);
        hy_ring_share(call, fd, map_piece, work);
        if (fd >= 0)
            hy_check_system(call, "close a descriptor", close(fd));
    }
    free(work->pieces);
    return hy_sync_agree(call, &hy_world, work->ok, &work->why);
}

/* Returns HY_MOST_REGISTERED_REGIONS if there is none. */
static int find_entry(bool is_used)
{
    int index = 0;

    while (index < HY_MOST_REGISTERED_REGIONS &&
           (hy_regions[HY_REGION_REGISTERED + index].base != NULL) != is_used)
        index++;
    return index;
}

bool hy_gpu_has_registered(void)
{
    return find_entry(true) < HY_MOST_REGISTERED_REGIONS;
}

/* Returns whether all PEs can go on. `*offset` is then the region's, in the GPU heap. */
static bool reserve(const char *call, registered_t *entry, size_t before, size_t after,
                    size_t *offset)
{
    const size_t capacity = hy_heaps[SHMEMX_SPACE_DEVICE].shape.capacity;
    const bool is_aligned_alike = hy_sync_is_same(call, &hy_world, before % HY_HEAP_PAGE);
    hy_reason_t why;

    hy_fail(&why,
            "the PEs' buffers start at different offsets within 2 MiB pages; align them alike");
    if (!hy_sync_agree(call, &hy_world, is_aligned_alike, &why))
        return false;
    if (addresses.size == 0) {
        addresses.granule = HY_HEAP_PAGE;
        hy_allocator_extend(call, &addresses, capacity, false);
    }
    before = hy_sync_most(call, &hy_world, before);
    after = hy_sync_most(call, &hy_world, after);
    entry->offset = hy_allocator_take(call, &addresses, before + after, HY_HEAP_PAGE);
    *offset = capacity + entry->offset + before;
    hy_fail(&why, "the registered buffers would span more than the GPU's memory; unregister some");
    return hy_sync_agree(call, &hy_world, entry->offset != HY_NO_OFFSET, &why);
}

static void release(const char *call, registered_t *entry)
{
    hy_cuda_unmap_to(call, &entry->mappings, 0);
    hy_allocator_release(call, &addresses, entry->offset);
}

static void *open_region(const char *call, int index, size_t offset, size_t bytes)
{
    const hy_region_t *heap = &hy_regions[SHMEMX_SPACE_DEVICE];
    hy_region_t *region = &hy_regions[index];

    hy_region_lay_out(region, heap->first + offset, heap->stride, false);
    region->base = heap->base + offset;
    region->type = HALYARD_MEMORY_GPU;
    hy_region_set_size(region, bytes);
    hy_transports_register_gpu(call, index, bytes);
    hy_device_state_update_region(call, index);
    hy_sync(call, &hy_world, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    return region->base;
}

void *hy_gpu_register(const char *call, void *buffer, size_t bytes)
{
    const int index = find_entry(false);
    work_t work = {.ok = true};
    size_t before = 0, after = 0;
    void *base = NULL;

    hy_fail(&work.why, "%d buffers are registered already; unregister some",
            HY_MOST_REGISTERED_REGIONS);
    hy_cuda_enter(call);
    if (hy_sync_agree(call, &hy_world,
                      index < HY_MOST_REGISTERED_REGIONS &&
                          measure(buffer, bytes, &before, &after, &work.why),
                      &work.why) &&
        reserve(call, &registered[index], before, after, &work.offset)) {
        work.mappings = &registered[index].mappings;
        if (map_all(call, &work, buffer, bytes))
            base = open_region(call, HY_REGION_REGISTERED + index, work.offset, bytes);
        else
            release(call, &registered[index]);
    }
    hy_cuda_leave(call);
    return base;
}

void hy_gpu_unregister(const char *call, int region)
{
    hy_cuda_enter(call);
    hy_region_clear(&hy_regions[region]);
    hy_device_state_update_region(call, region);
    release(call, &registered[region - HY_REGION_REGISTERED]);
    hy_cuda_leave(call);
}

void hy_gpu_unregister_all(const char *call)
{
    for (int index; (index = find_entry(true)) < HY_MOST_REGISTERED_REGIONS;) {
        hy_region_clear(&hy_regions[HY_REGION_REGISTERED + index]);
        release(call, &registered[index]);
    }
    hy_allocator_destroy(&addresses);
    addresses = (hy_allocator_t){0};
}

bool hy_gpu_pin_local(const char *call, void *buffer, size_t bytes, bool *has_pinned,
                      hy_reason_t *why)
{
    if (!hy_cuda_context)
        return hy_fail(why, HY_NOT_ATTACHED);
    hy_cuda_enter(call);

    const bool is_known = hy_cuda_knows(buffer);
    *has_pinned = !is_known && hy_cuda_pin_unrecorded(buffer, bytes, why);
    hy_cuda_leave(call);
    return is_known || *has_pinned;
}

/* The buffer is no longer pinned if the context that pinned it has gone. */
void hy_gpu_unpin_local(const char *call, void *buffer)
{
    if (!hy_cuda_context_lives())
        return;
    hy_cuda_enter(call);
    if (hy_cuda_knows(buffer))
        hy_cuda_unpin(call, buffer);
    hy_cuda_leave(call);
}
