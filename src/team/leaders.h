/*
 * Collectives among the leaders of a team's node runs, on private host memory. Each takes a number
 * of steps that is logarithmic in the number of leaders, and each step exchanges tagged messages.
 */
#ifndef HY_TEAM_LEADERS_H
#define HY_TEAM_LEADERS_H

#include "team/signature.h"
#include "team/team.h"

/* Combines two arrays by element. `results` may be either, but must not overlap them otherwise. */
typedef void hy_combiner_t(void *results, const void *left, const void *right, size_t bytes);

enum { HY_LEADERS_EAGER_BYTES = 4096 };

/*
 * Every collective across nodes but a broadcast starts with this, which also catches leaders that
 * are in different ones. On return `data` is all their data combined in run order, with the same
 * bits for each. It is at most HY_LEADERS_EAGER_BYTES.
 */
void hy_leaders_allreduce(const char *call, const hy_team_t *team, hy_signature_t signature,
                          void *data, size_t bytes, hy_combiner_t *combine);

/* An array with a block for each run. Block i is from offsets[i] to offsets[i + 1]. */
typedef struct {
    char *data;
    const size_t *offsets;
} hy_blocks_t;

/*
 * Each leader ends with the combination of everyone's copy of its own block. `terms` has those
 * copies, and is either the blocks' array itself or apart from it.
 */
void hy_leaders_reduce_scatter(const char *call, const hy_team_t *team, hy_blocks_t blocks,
                               const char *terms, hy_combiner_t *combine);

/* Each starts with its own block and ends with all. */
void hy_leaders_allgather(const char *call, const hy_team_t *team, hy_blocks_t blocks);

/*
 * Every member calls this, after a sync of its node team. The member `root` acts as its run's
 * leader, and its data is only read. `data` matters only there and on the other runs' leaders. With
 * `checks` it catches leaders that are in another call, but no leader waits for all others.
 */
void hy_leaders_broadcast(const char *call, const hy_team_t *team, void *data, size_t bytes,
                          int root, bool checks);

/* Sends to the leader `ahead` runs on, and receives from the one `behind` runs back. 0 is none. */
void hy_leaders_shift(const char *call, const hy_team_t *team, int ahead, void *out, int behind,
                      void *in, size_t bytes);

/* Offsets that divide `bytes` evenly, at multiples of a cache line. The caller frees them. */
size_t *hy_leaders_divide(const char *call, const hy_team_t *team, size_t bytes);

#endif
