/* The slow paths: they check a call's arguments, make a request, and submit it. */
#ifndef HY_RMA_ROUTE_H
#define HY_RMA_ROUTE_H

#include "rma/request.h"

typedef void hy_route_transfer_t(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                                 size_t bytes, int pe);
hy_route_transfer_t hy_route_put, hy_route_put_nbi, hy_route_get, hy_route_get_nbi;

typedef void hy_route_signal_t(const char *call, shmem_ctx_t ctx, void *dest, const void *source,
                               size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op,
                               int pe);
hy_route_signal_t hy_route_put_signal, hy_route_put_signal_nbi;

/* The symmetric side has been checked. A put's source is free on return. */
void hy_route_strided(const char *call, shmem_ctx_t ctx, hy_operation_t operation, char *symmetric,
                      char *local, const halyard_strides_t *strides, int pe);

/* These pass words by value, so that fast paths keep theirs in registers. */
void hy_route_put_word(const char *call, shmem_ctx_t ctx, void *dest, uint64_t value, size_t size,
                       int pe);
uint64_t hy_route_get_word(const char *call, shmem_ctx_t ctx, const void *source, size_t size,
                           int pe);

typedef void hy_route_atomic_t(const char *call, shmem_ctx_t ctx, halyard_atomic_t op,
                               const void *target, size_t size, uint64_t operand, uint64_t compare,
                               void *fetched, int pe);
hy_route_atomic_t hy_route_atomic, hy_route_atomic_nbi;

#endif
