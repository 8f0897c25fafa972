/* Tries peer access before the job relies on it, since the driver may promise what then fails. */
#ifndef HY_GPU_P2P_TRIAL_H
#define HY_GPU_P2P_TRIAL_H

#include "gpu/p2p.h"

/*
 * Collective on the host: maps and reads a page of each PE of the node whose GPU is said to be
 * reachable, and sets `has_failed` in the views of the other GPUs where that does not work.
 */
void hy_gpu_try_peers(const char *call, const hy_gpu_info_t *node_infos, hy_gpu_view_t *views,
                      int nviews);

#endif
