#include "memory/bounce.h"

#include "memory/heap.h"
#include "memory/host_heap.h"

/* Each thread that is in a collective needs one. Further ones go back to the heap. */
enum { MOST_SPARES = 64 };

/* The kept buffers take at most this share of their region, so that forests and graphs still fit.
 */
enum { MOST_KEPT = 32, KEPT_SHARE = 8 };

static char *_Atomic spares[MOST_SPARES];
static _Atomic size_t kept;

static HY_COLD char *allocate(const char *call)
{
    const size_t offset = hy_heap_try_for_team(call, SHMEMX_SPACE_HOST, HY_BOUNCE_BYTES, 0);

    if (offset == HY_NO_OFFSET)
        hy_fatal(call,
                 "the host heap has no room for a buffer of %zu bytes to stage the collective; "
                 "destroy forests or graphs, or raise SHMEM_SYMMETRIC_SIZE",
                 HY_BOUNCE_BYTES);
    hy_host_heap_extend(call, SHMEMX_SPACE_HOST, HY_PART_TEAMS, offset + HY_BOUNCE_BYTES);
    hy_heap_expose_for_teams(call, SHMEMX_SPACE_HOST, offset + HY_BOUNCE_BYTES);
    return hy_regions[HY_BOUNCE_REGION].base + offset;
}

char *hy_bounce_take(const char *call)
{
    for (int i = 0; i < MOST_SPARES; i++) {
        char *buffer = atomic_exchange_explicit(&spares[i], NULL, memory_order_acquire);

        if (HY_LIKELY(buffer))
            return buffer;
    }
    return allocate(call);
}

void hy_bounce_give_back(const char *call, char *buffer)
{
    for (int i = 0; i < MOST_SPARES && buffer; i++)
        buffer = atomic_exchange_explicit(&spares[i], buffer, memory_order_acq_rel);
    if (HY_UNLIKELY(buffer))
        hy_heap_release_for_team(call, SHMEMX_SPACE_HOST,
                                 hy_region_offset(&hy_regions[HY_BOUNCE_REGION], buffer));
}

bool hy_bounce_try_keep(void)
{
    const size_t most =
        hy_min(MOST_KEPT, hy_regions[HY_BOUNCE_REGION].capacity / KEPT_SHARE / HY_BOUNCE_BYTES);
    size_t count = atomic_load_explicit(&kept, memory_order_relaxed);

    return count < most &&
           atomic_compare_exchange_strong_explicit(&kept, &count, count + 1, memory_order_relaxed,
                                                   memory_order_relaxed);
}

void hy_bounce_stop_keeping(const char *call, char *buffer)
{
    atomic_fetch_sub_explicit(&kept, 1, memory_order_relaxed);
    hy_bounce_give_back(call, buffer);
}

void hy_bounce_forget_all(void)
{
    atomic_store_explicit(&kept, 0, memory_order_relaxed);
    for (int i = 0; i < MOST_SPARES; i++)
        atomic_store_explicit(&spares[i], NULL, memory_order_relaxed);
}
