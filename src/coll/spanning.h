/*
 * Collectives of teams that span nodes. Each part works as a team within its node, before and after
 * the leaders work across nodes. The arguments are those of coll.h, and a root has been checked.
 */
#ifndef HY_COLL_SPANNING_H
#define HY_COLL_SPANNING_H

#include "coll/accumulator.h"
#include "core/leaders.h"

void hy_spanning_broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                           size_t bytes, int root, bool to_root);
void hy_spanning_collect(const char *call, hy_team_t *team, void *dest, const void *source,
                         size_t bytes);
void hy_spanning_fcollect(const char *call, hy_team_t *team, void *dest, const void *source,
                          size_t bytes);

/* `share` is what one member has for one other. */
void hy_spanning_alltoall(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                          const void *source, const halyard_strides_t *share);
void hy_spanning_reduce(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                        const void *source, size_t count, halyard_reduction_t kind,
                        halyard_element_t element);

/*
 * A reduction by a part of two or more members whose results stay floats. Those need twice the room
 * of one dest, so member 0's gets their high 16 bits. Returns member 1's, which gets the low ones.
 */
const char *hy_reduce_to_floats(const char *call, hy_team_t *part, hy_signature_t signature,
                                void *dest, const void *source, size_t bytes,
                                halyard_reduction_t kind, const hy_accumulator_t *accumulator);

/*
 * This PE's own symmetric array where a leader can work on it: in place, or for GPU memory in a
 * copy, which gets the array's `filled_bytes` at `filled`. Closing may write the copy back.
 */
char *hy_spanning_open(const char *call, const void *array, size_t bytes, size_t filled,
                       size_t filled_bytes);
void hy_spanning_close(const char *call, const void *array, char *work, size_t bytes_written);

#endif
