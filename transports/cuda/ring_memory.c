#include "cuda/ring_memory.h"

#include "cuda/mapping.h"
#include "memory/headroom.h"
#include "memory/memfd.h"
#include "util/topology.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A failure is ignored, because memory far from the GPU is only slower. */
static void place_near_gpu(void *start, size_t bytes)
{
    char bus_id[32];
    cpu_set_t near;

    if (hy_cuda.cuDeviceGetPCIBusId(bus_id, sizeof bus_id, hy_cuda_device) != CUDA_SUCCESS)
        return;
    hy_processors_near(bus_id, &near);
    if (CPU_COUNT(&near) < sysconf(_SC_NPROCESSORS_ONLN))
        (void)hy_bind_memory_near(&near, start, bytes);
}

bool hy_ring_memory_open(const char *call, hy_ring_memory_t *memory, size_t bytes, hy_reason_t *why)
{
    const hy_headroom_t left = hy_headroom_measure("");

    /* Pinning touches every page, and the kernel would answer too many by ending a process. */
    if (bytes > hy_min(left.on_machine, left.in_cgroup) / 2)
        return hy_fail(why, "the machine cannot spare %zu bytes", bytes);

    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return hy_fail(why, "cannot map %zu bytes: %s", bytes, strerror(errno));

    /* A fork must not make pinned pages copy-on-write. Huge pages are only quicker to pin. */
    hy_check_system(call, "keep memory from children", madvise(start, bytes, MADV_DONTFORK));
    (void)madvise(start, bytes, MADV_HUGEPAGE);
    place_near_gpu(start, bytes);
    if (!hy_cuda_pin_unrecorded(start, bytes, why)) {
        hy_unreserve(call, start, bytes);
        return false;
    }
    *memory = (hy_ring_memory_t){start, bytes, 0};
    return true;
}

void hy_ring_memory_close(const char *call, hy_ring_memory_t *memory, bool context_lives)
{
    if (!memory->start)
        return;
    if (context_lives)
        hy_cuda_unpin(call, memory->start);
    hy_unreserve(call, memory->start, memory->bytes);
    *memory = (hy_ring_memory_t){0};
}
