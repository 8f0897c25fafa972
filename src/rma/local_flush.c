#include "rma/local_flush.h"

hy_settle_t *_Atomic hy_route_settler;

void hy_route_settle_with(hy_settle_t *settle)
{
    atomic_store_explicit(&hy_route_settler, settle, memory_order_relaxed);
}
