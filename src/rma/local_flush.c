#include "rma/local_flush.h"

hy_local_flush_t *_Atomic hy_local_flush_handler;

void hy_local_flush_set_handler(hy_local_flush_t *handler)
{
    atomic_store_explicit(&hy_local_flush_handler, handler, memory_order_relaxed);
}
