/* What the algorithms of collectives need besides puts and gets, which all use `team->context`. */
#ifndef HY_COLL_ACCESS_H
#define HY_COLL_ACCESS_H

#include "rma/access.h"
#include "util/fiber.h"

/* Completes the collective's requests within this node. */
HY_INLINE void hy_coll_flush(const char *call, const hy_team_t *team)
{
    if (HY_UNLIKELY(hy_what_lingers() & HY_COPIES_LINGER))
        hy_endpoint_wait_in_node(call, &hy_context_of(call, team->context)->endpoint);
}

/* This PE's own symmetric data where the CPU can read it: in place, or else copied to `scratch`. */
HY_INLINE const void *hy_coll_readable(const char *call, const hy_team_t *team, const void *source,
                                       size_t bytes, void *scratch)
{
    if (HY_LIKELY(!hy_is_on_gpu(source)))
        return source;
    hy_route_get(call, team->context, scratch, source, bytes, hy_job.pe);
    return scratch;
}

/* A task yields after it has copied or reduced this much, because its poller has other work. */
#define HY_BYTES_BETWEEN_YIELDS (8 * HY_MIB)

#endif
