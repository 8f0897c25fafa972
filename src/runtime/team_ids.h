/* Teams whose members know only an ID, their number and their own places. */
#ifndef HY_RUNTIME_TEAM_IDS_H
#define HY_RUNTIME_TEAM_IDS_H

#include "runtime/split.h"

/* Collective. A repeat does nothing. */
bool hy_team_ids_prepare(const char *call);

uint64_t hy_team_new_id(const char *call);
bool hy_team_create_from_id(const char *call, uint64_t id, int npes, int me, hy_new_team_t team);

#endif
