/*
 * A stream's reduction among the GPUs of one node that do not map each other. They meet in pinned
 * memory that they all address. Each stages its terms there, combines one block of every member's
 * terms in team order, and gathers the others' results. The CPUs only synchronize the steps.
 */
#ifndef HY_COLL_GPU_STREAM_SHARED_H
#define HY_COLL_GPU_STREAM_SHARED_H

#include "coll/gpu/piece_copies.h"
#include "team/team.h"

void hy_stream_reduce_in_shared_memory(const hy_staged_call_t *staged, const hy_team_t *team);

#endif
