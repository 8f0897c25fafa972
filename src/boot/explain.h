/* What SHMEM_DEBUG says of where a PE runs, and of how it reaches the others. */
#ifndef HY_BOOT_EXPLAIN_H
#define HY_BOOT_EXPLAIN_H

#include "util/base.h"

/* Once the PEs have met. */
void hy_explain_place(const char *call);

/* `paths` has a constant text or NULL for each PE. Prints a line for all that have the same. */
void hy_explain_paths(const char *call, const char *memory, const char *const *paths);

#endif
