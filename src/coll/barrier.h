/* The CPU's barriers. */
#ifndef HY_COLL_BARRIER_H
#define HY_COLL_BARRIER_H

#include "boot/job.h"
#include "rma/context.h"
#include "rma/request.h"
#include "team/sync.h"

/* Within a node, operations on host memory need only a release to be complete. */
HY_INLINE void hy_quiet_before_release(const char *call)
{
    if (HY_UNLIKELY(hy_what_lingers() & HY_REQUESTS_LINGER))
        hy_quiet_all_but_private(call);
    else
        hy_local_flush(call);
}

HY_INLINE void hy_team_sync(const char *call, hy_team_t *team)
{
    hy_job_require(call);
    hy_sync(call, team, hy_signature(HY_SYNC_BARRIER, 0, 0));
}

HY_INLINE void hy_barrier(const char *call, hy_team_t *team)
{
    hy_quiet_before_release(call);
    hy_team_sync(call, team);
}

#endif
