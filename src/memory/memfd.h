/* Memory that a node's PEs share: files with no name, mapped side by side. */
#ifndef HY_MEMORY_MEMFD_H
#define HY_MEMORY_MEMFD_H

#include "util/base.h"

/* The largest file that this process may make. A larger one would raise SIGXFSZ. */
size_t hy_memfd_limit(void);

/* A sparse file of `bytes`, or -1 with errno set. */
int hy_memfd_create(const char *label, size_t bytes);

/* Returns 0, or -1 with errno set. */
int hy_memfd_resize(int fd, size_t bytes);

/* The same, but it gives a range its pages, and only ever makes the file longer. */
int hy_memfd_allocate(int fd, size_t offset, size_t bytes);

/* Reserves address space with no memory behind it. Returns NULL if that fails. */
char *hy_reserve(size_t bytes);
void hy_unreserve(const char *call, char *reservation, size_t bytes);

typedef struct {
    int fd;
    size_t mapped_bytes; /* The file may be shorter. */
} hy_memfd_t;

/*
 * Collective: maps up to three `files` of each of the node's PEs. They lie end to end from `first`
 * on, in the order of the PEs' ranks.
 */
void hy_memfd_map_all(const char *call, const hy_memfd_t *files, int count, char *first);

/* Collective: zeroed memory that all PEs of the host map. Give it back with hy_unreserve. */
void *hy_memfd_map_common(const char *call, size_t bytes);

#endif
