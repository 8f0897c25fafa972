/* A barrier that some members enter from CPU threads and the others from streams. */
#ifndef HY_RUNTIME_MIXED_BARRIER_H
#define HY_RUNTIME_MIXED_BARRIER_H

#include "gpu/stream.h"

void hy_mixed_barrier(const char *call, hy_team_t *team);
void hy_mixed_barrier_on_stream(const char *call, hy_team_t *team, hy_stream_t stream);

#endif
