/*
 * Registers this PE's memory with UCX. A NIC pins what is registered, so symmetric memory is
 * registered in windows of bounded size. Callers hold the network's lock.
 */
#ifndef HY_TRANSPORTS_UCX_REGISTRATION_H
#define HY_TRANSPORTS_UCX_REGISTRATION_H

#include "ucx/library.h"
#include "ucx/ranges.h"

/* Windows start at multiples of this, and where a region has grown since an earlier one ended. */
#define HY_WINDOW_BYTES (64 * HY_MIB)

typedef struct {
    hy_range_t range;
    ucp_mem_h memory; /* NULL if the window could not be registered. */
    void *rkey;       /* Then this is NULL too. It is packed. */
    size_t rkey_bytes;
} hy_registration_t;

/* Returns whether registering host memory pins its pages. If that cannot be told, it is assumed. */
bool hy_registration_start(const char *call);

/* Returns the window that holds `location`. One of host memory is registered on its first use. */
const hy_registration_t *hy_registration_get(const char *call, hy_sym_offset_t location);

/*
 * Registers the first `bytes` of a region of GPU memory. That cannot be left to their first use:
 * UCX sets a flag of the program's CUDA context, which may wait for a kernel that waits for that
 * use.
 */
void hy_registration_add_gpu(const char *call, int region, size_t bytes);

/* Whether UCX can register `sample`, a word of GPU memory, and pack its rkey. */
bool hy_registration_try_gpu(const char *call, void *sample);

void hy_registration_free(const char *call, int region);

/* These are for any host memory. The first returns NULL if it fails, and the second takes that. */
ucp_mem_h hy_registration_try_host(void *address, size_t bytes);
void hy_registration_release(const char *call, ucp_mem_h memory);

#endif
