/* A stream's collective among GPUs that map each other, which CPUs have no part in. */
#ifndef HY_COLL_GPU_STREAM_MAPPED_H
#define HY_COLL_GPU_STREAM_MAPPED_H

#include "gpu/launch.h"
#include "team/team.h"

/* All members get the same answer. */
bool hy_stream_can_run_mapped(const halyard_team_t *team);

/* The task has its call, its team and its arguments, which the GPU can address. */
void hy_stream_run_mapped(CUstream stream, const hy_team_t *team, hy_collective_task_t *task);

/* Ends the job unless the other members, too, leave this same collective to the CPUs. */
void hy_stream_compare_fallback(CUstream stream, const hy_team_t *team,
                                const hy_collective_task_t *task);

#endif
