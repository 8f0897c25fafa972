/* Active sets, as teams. */
#ifndef HY_RUNTIME_ACTIVE_SET_H
#define HY_RUNTIME_ACTIVE_SET_H

#include "team/team.h"

/* An active set is a team from entering to leaving. Each is followed by a collective on it. */
hy_team_t *hy_active_set_enter(const char *call, int start, int log_stride, int size, long *psync);
void hy_active_set_leave(const char *call, hy_team_t *team);
void hy_active_sets_stop(void);

#endif
