/* How the streams of a team's members wait for each other: on their GPUs, or by way of the CPUs. */
#ifndef HY_COLL_GPU_STREAM_SYNC_H
#define HY_COLL_GPU_STREAM_SYNC_H

#include "cuda/batch.h"
#include "team/team.h"

#include <halyard/device/queue.h>

/* Enters the GPU's context for a collective call, which hy_cuda_leave ends. */
halyard_team_t hy_stream_collective_begin(const char *call, const hy_team_t *team);

/* Returns the address of this PE's halyard_channel_t for the team's streams. */
uint64_t hy_stream_channel_of(const hy_team_t *team);

/*
 * A barrier passes only members that raise its own flag, so it cannot pass for a collective. A
 * collective passes either, because its kernel then compares the members' signatures.
 */
typedef enum { HY_BARRIER_FLAG = 1, HY_COLLECTIVE_FLAG } hy_memop_flag_t;

void hy_barrier_by_memops(hy_batch_t *batch, const hy_team_t *team, hy_memop_flag_t value);

/*
 * The first has the CPUs do a collective. If it does not wait for them, the second must before the
 * next is posted.
 */
void hy_stream_post_fallback(const char *call, CUstream stream, const halyard_fallback_t *what,
                             bool waits);
void hy_stream_await_fallback(const char *call, CUstream stream, const halyard_fallback_t *what);

#endif
