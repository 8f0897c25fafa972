/* Completes the requests within this node. Only those for GPU memory can outlast their calls. */
#ifndef HY_RMA_LOCAL_FLUSH_H
#define HY_RMA_LOCAL_FLUSH_H

#include "util/base.h"

/* Names what completes the requests that a transport of this node has left under way, or NULL. */
typedef void hy_settle_t(const char *call);
void hy_route_settle_with(hy_settle_t *settle);
extern HY_HIDDEN hy_settle_t *_Atomic hy_route_settler;

HY_INLINE void hy_settle(const char *call)
{
    hy_settle_t *settle = atomic_load_explicit(&hy_route_settler, memory_order_relaxed);

    if (HY_UNLIKELY(settle))
        settle(call);
}

#endif
