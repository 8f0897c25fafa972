/*
 * The CPUs' part in a stream's collect or alltoallv. The sizes are known only when the stream gets
 * there, so no pieces can be enqueued. Instead the CPUs agree on the sizes and then work in rounds,
 * on one piece of every share. Meanwhile a waiting kernel stages the next round's pieces and
 * delivers those of the round before, as the CPU tells it to (hy_mailbox_t).
 */
#ifndef HY_COLL_GPU_HOST_ROUNDS_H
#define HY_COLL_GPU_HOST_ROUNDS_H

#include "team/team.h"

#include <halyard/device/queue.h>

/* The size of the memory that begins with the mailbox. It starts as zeros, and has no other use. */
size_t hy_host_rounds_bytes(int members);

void hy_coll_run_in_rounds(const char *call, hy_team_t *team, const halyard_fallback_t *what);

#endif
