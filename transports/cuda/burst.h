/*
 * Decides when to launch the service kernel. A launch costs about as much as one call saves, and
 * the kernel delays whatever waits for the whole GPU. So only a burst of closely spaced calls
 * launches it, and launches back off exponentially while instances go unused.
 */
#ifndef HY_TRANSPORTS_CUDA_BURST_H
#define HY_TRANSPORTS_CUDA_BURST_H

#include "util/base.h"

enum {
    HY_BURST_CALLS = 2,         /* So many calls must each follow the previous one closely. */
    HY_BURST_GAP_NS = 50000,    /* From the end of one small call to the start of the next. */
    HY_BURST_LARGE = 128 << 10, /* Such a call repays a launch by itself, if the GPU is awake. */
    HY_BURST_LARGE_GAP_NS = 1000000,
    HY_BURST_BREAK_EVEN = 4,
    HY_BURST_MOST_SKIPS = 256
};

/* The initial state is all zeros. */
typedef struct {
    size_t streak;
    bool is_large;   /* Whether the latest call was large. */
    size_t commands; /* How many the latest instance has accepted. */
    size_t backoff;  /* The number of launches to skip after the latest unused instance. */
    size_t skips;    /* How many of those are left. */
} hy_burst_t;

static inline void hy_burst_note_call(hy_burst_t *burst, size_t bytes, uint64_t since_last)
{
    burst->is_large = bytes >= HY_BURST_LARGE;

    const uint64_t gap = burst->is_large ? HY_BURST_LARGE_GAP_NS : HY_BURST_GAP_NS;
    burst->streak = since_last < gap ? burst->streak + 1 : 0;
}

static inline void hy_burst_note_commands(hy_burst_t *burst, size_t count)
{
    burst->commands += count;
}

static inline bool hy_burst_broke_even(const hy_burst_t *burst)
{
    return burst->commands >= HY_BURST_BREAK_EVEN;
}

/* The idle timeout for a new instance. It is longer for large calls, which lie further apart. */
static inline uint32_t hy_burst_idle_ns(const hy_burst_t *burst)
{
    return burst->is_large ? 100000 : 40000;
}

/* Called when an instance has stopped accepting commands. */
static inline void hy_burst_update_backoff(hy_burst_t *burst)
{
    burst->backoff =
        hy_burst_broke_even(burst) ? 0 : hy_min(2 * burst->backoff + 1, HY_BURST_MOST_SKIPS);
    burst->skips = burst->backoff;
    burst->commands = 0;
}

/* Called once for each operation that finds no instance running. */
static inline bool hy_burst_wants_launch(hy_burst_t *burst)
{
    if (burst->streak < HY_BURST_CALLS)
        return false;
    if (burst->skips == 0)
        return true;
    burst->skips--;
    return false;
}

#endif
