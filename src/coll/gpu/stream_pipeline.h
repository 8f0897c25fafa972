/*
 * A stream's reduction among GPUs that cannot all reach each other. Kernels stage it through pinned
 * memory piece by piece, while the CPUs combine the piece before.
 *
 * A large all-reduce across nodes has two levels. Each node's GPUs reduce-scatter a piece among
 * themselves, each member's CPU combines its part with the other nodes' on its rail, and the GPUs
 * allgather the results. So a node's data crosses the network once, through all its NICs.
 */
#ifndef HY_COLL_GPU_STREAM_PIPELINE_H
#define HY_COLL_GPU_STREAM_PIPELINE_H

#include "gpu/launch.h"
#include "team/team.h"

/* The task has its call, its team and its arguments, which the GPU can address. */
void hy_stream_reduce_in_pieces(CUstream stream, const hy_team_t *team,
                                const hy_collective_task_t *task);

#endif
