/* Memory that a node's PEs share: files with no name, mapped side by side. */
#ifndef HY_MEMORY_MEMFD_H
#define HY_MEMORY_MEMFD_H

#include "util/base.h"

/* The largest file that this process may make. A larger one would raise SIGXFSZ. */
size_t hy_memfd_limit(void);

/* A sparse file of `bytes`, or -1 with errno set. */
int hy_memfd_create(const char *label, size_t bytes);

/* Addresses with nothing behind them, or NULL. */
char *hy_reserve(size_t bytes);
void hy_unreserve(const char *call, char *reservation, size_t bytes);

/* Collective: maps the `fd` of the node's rank r, of `stride` bytes, at first + r * stride. */
void hy_memfd_map_all(const char *call, int fd, char *first, size_t stride);

/* Collective: zeroed memory that all PEs of the host map. Give it back with hy_unreserve. */
void *hy_memfd_map_common(const char *call, size_t bytes);

#endif
