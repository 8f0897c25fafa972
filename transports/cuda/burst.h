/*
 * When a launch of the agent is likely to pay: it costs about what one call saves, and it delays
 * whatever waits for the whole GPU. So it takes a run of quick calls, and ever more of them for as
 * long as agents go unused.
 */
#ifndef HY_TRANSPORTS_CUDA_BURST_H
#define HY_TRANSPORTS_CUDA_BURST_H

#include "util/base.h"

enum {
    HY_BURST_CALLS = 2,         /* That follow their predecessors quickly. */
    HY_BURST_GAP_NS = 50000,    /* From the end of one small call to the start of the next. */
    HY_BURST_LARGE = 128 << 10, /* Such a call pays for a launch by itself, if the GPU is awake. */
    HY_BURST_LARGE_GAP_NS = 1000000,
    HY_BURST_PAYING_ORDERS = 4,
    HY_BURST_MOST_SKIPS = 256
};

/* It starts as zeros. */
typedef struct {
    size_t streak;
    bool is_large;  /* The latest call. */
    size_t orders;  /* Taken by the latest agent. */
    size_t penalty; /* The number of launches that the latest unused agent forbade. */
    size_t skips;   /* How many of those are left. */
} hy_burst_t;

static inline void hy_burst_note_call(hy_burst_t *burst, size_t bytes, uint64_t since_last)
{
    burst->is_large = bytes >= HY_BURST_LARGE;

    const uint64_t gap = burst->is_large ? HY_BURST_LARGE_GAP_NS : HY_BURST_GAP_NS;
    burst->streak = since_last < gap ? burst->streak + 1 : 0;
}

static inline void hy_burst_note_orders(hy_burst_t *burst, size_t count)
{
    burst->orders += count;
}

static inline bool hy_burst_has_paid(const hy_burst_t *burst)
{
    return burst->orders >= HY_BURST_PAYING_ORDERS;
}

/* How long a new agent should wait for the next call. Larger calls lie further apart. */
static inline uint32_t hy_burst_idle_ns(const hy_burst_t *burst)
{
    return burst->is_large ? 100000 : 40000;
}

/* When an agent has gone. */
static inline void hy_burst_judge(hy_burst_t *burst)
{
    burst->penalty =
        hy_burst_has_paid(burst) ? 0 : hy_min(2 * burst->penalty + 1, HY_BURST_MOST_SKIPS);
    burst->skips = burst->penalty;
    burst->orders = 0;
}

/* Asked once for each call that finds no agent. */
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
