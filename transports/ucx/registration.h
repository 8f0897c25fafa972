/*
 * Registers this PE's symmetric memory with UCX. What a region has grown by is registered when a
 * peer first requests an rkey for it.
 */
#ifndef HY_TRANSPORTS_UCX_REGISTRATION_H
#define HY_TRANSPORTS_UCX_REGISTRATION_H

#include "memory/region.h"
#include "ucx/library.h"

/* The offsets from `begin` to `end` of a region. */
typedef struct hy_registration {
    struct hy_registration *older;
    size_t begin, end;
    ucp_mem_h memory; /* NULL if the range could not be registered. */
} hy_registration_t;

/* Returns the registration that covers `location`, and makes it if there is none. */
const hy_registration_t *hy_registration_get(const char *call, hy_sym_offset_t location);

/* Whether registering host memory pins its pages. If that cannot be found out, it is assumed. */
bool hy_registration_pins_pages(const char *call);

/* Whether UCX can register `sample`, a word of GPU memory. */
bool hy_registration_try_gpu(const char *call, void *sample);

void hy_registration_free(const char *call, int region);

#endif
