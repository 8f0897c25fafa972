/* The collectives of kernels and streams whose GPUs cannot reach each other's arrays. */
#ifndef HY_COLL_GPU_HOST_FALLBACK_H
#define HY_COLL_GPU_HOST_FALLBACK_H

#include "team/team.h"
#include <halyard/device/queue.h>

/* Does on `team` what a kernel or a stream has handed over. */
void hy_coll_host_fallback(const char *call, hy_team_t *team, const halyard_fallback_t *what);

#endif
