#include "team/heap_limit.h"

#include "boot/job.h"
#include "memory/heap.h"
#include "team/sync.h"

void hy_heap_limit_to_smallest(const char *call, shmemx_space_t space)
{
    if (hy_job.spans_nodes)
        hy_heap_limit(space, hy_sync_least(call, &hy_world, hy_heaps[space].shape.capacity));
}
