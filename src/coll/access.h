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

/* A task yields after it has copied or reduced this much, because its poller has other work. */
#define HY_BYTES_BETWEEN_YIELDS (8 * HY_MIB)

#endif
