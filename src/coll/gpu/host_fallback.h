/*
 * The host fallback, for collectives of kernels and streams whose GPUs cannot reach each other's
 * arrays.
 */
#ifndef HY_COLL_GPU_HOST_FALLBACK_H
#define HY_COLL_GPU_HOST_FALLBACK_H

#include "team/team.h"
#include <halyard/device/queue.h>

/* Runs the collective `what` on `team` with the CPU's algorithms, and blocks until it is done. */
void hy_coll_host_fallback(const char *call, hy_team_t *team, const halyard_fallback_t *what);

#endif
