/* What SHMEM_DEBUG says of where a PE runs, and of how it reaches the others. */
#ifndef HY_BOOT_EXPLAIN_H
#define HY_BOOT_EXPLAIN_H

#include "util/error.h"

/* Prints this PE's binding, and its paths to host memory. Call it once the PEs have synced. */
void hy_explain_placement(const char *call);

/* Says how the host memory of `pe` is reached. Returns whether a better placement would map it. */
bool hy_explain_host_path(int pe, hy_reason_t *path);

/* `paths` has a string constant or NULL for each PE. PEs with the same pointer share a line. */
void hy_explain_paths(const char *call, const char *memory, const char *const *paths);

#endif
