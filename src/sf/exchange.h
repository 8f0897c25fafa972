/* The untyped cores of a star forest's exchanges. They return 0 or an error's code. */
#ifndef HY_SF_EXCHANGE_H
#define HY_SF_EXCHANGE_H

#include "sf/types.h"

typedef struct {
    hy_sf_kind_t kind;
    shmemx_type_t type;
    size_t width;
    shmemx_op_t op;
    void *arrays[HY_SIDES], *old;
} hy_sf_request_t;

int hy_sf_begin(const hy_sf_caller_t *caller, shmemx_sf_t sf, const hy_sf_request_t *request);
int hy_sf_end(const hy_sf_caller_t *caller, shmemx_sf_t sf);

#endif
