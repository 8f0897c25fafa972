/* Completes the requests within this node. Only those for GPU memory can outlast their calls. */
#ifndef HY_RMA_LOCAL_FLUSH_H
#define HY_RMA_LOCAL_FLUSH_H

#include "util/base.h"

/* Names what completes the requests that a transport of this node has left under way, or NULL. */
typedef void hy_local_flush_t(const char *call);
void hy_local_flush_set_handler(hy_local_flush_t *handler);
extern HY_HIDDEN hy_local_flush_t *_Atomic hy_local_flush_handler;

HY_INLINE void hy_local_flush(const char *call)
{
    hy_local_flush_t *handler = atomic_load_explicit(&hy_local_flush_handler, memory_order_relaxed);

    if (HY_UNLIKELY(handler))
        handler(call);
}

#endif
