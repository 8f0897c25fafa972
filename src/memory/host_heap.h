/* Heaps in host memory: the standard's, and the one that the GPU layer pins. */
#ifndef HY_MEMORY_HOST_HEAP_H
#define HY_MEMORY_HOST_HEAP_H

#include "memory/heap.h"

extern HY_HIDDEN const hy_backing_t hy_host_backing;

/* Collective. With a `size` of HY_SIZE_UNSET, the heap is as large as every PE can reserve. */
void hy_host_heap_open(const char *call, shmemx_space_t space, const hy_backing_t *backing,
                       size_t size);
void hy_host_heap_close(const char *call, shmemx_space_t space);

/*
 * Lets the first `bytes` of one of this PE's parts be touched, by any PE; beyond them that raises
 * SIGBUS. Local and thread-safe. It does nothing for a heap that is not in host memory.
 */
void hy_host_heap_extend(const char *call, shmemx_space_t space, hy_heap_part_t part, size_t bytes);

/* Sets whether freed pages stay resident, because a NIC may have pinned them. */
void hy_host_heap_keep_pages(bool keep);

/* How much of this PE's host heap has pages behind it. */
size_t hy_host_heap_resident(const char *call);

void hy_host_zero(const char *call, void *address, size_t bytes);

#endif
