/*
 * Lets any PEs form a temporary team, with no parent team and no symmetric memory of the program's.
 * A split of that team then makes the one that lasts.
 */
#ifndef HY_TEAM_RENDEZVOUS_H
#define HY_TEAM_RENDEZVOUS_H

#include "team/team.h"

/* Local, but every PE must have taken the same blocks of its internal host part before. */
void hy_rendezvous_start(const char *call);

/*
 * Collective over `pes`, which are distinct and include the caller. The splits of the result get
 * other tags than those of any earlier team of these PEs.
 */
hy_team_t *hy_rendezvous_enter(const char *call, const int *pes, int npes, uint64_t tag);
void hy_rendezvous_leave(const char *call, hy_team_t *team);

#endif
