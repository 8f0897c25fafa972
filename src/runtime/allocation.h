/* Symmetric allocation. Every PE runs the same allocator; the syncs check that they agree. */
#ifndef HY_RUNTIME_ALLOCATION_H
#define HY_RUNTIME_ALLOCATION_H

#include <shmemx.h>
#include <stdbool.h>

void *hy_symmetric_allocate(const char *call, shmemx_space_t space, size_t bytes, size_t alignment,
                            bool zeroed);

/* The PEs may ask for different sizes, and all get the largest. */
void *hy_symmetric_allocate_largest(const char *call, shmemx_space_t space, size_t bytes,
                                    size_t alignment, bool zeroed);
void *hy_symmetric_resize(const char *call, void *block, size_t bytes);
void hy_symmetric_free(const char *call, void *block);

/* These make the program's own GPU buffer symmetric, and undo that. */
void *hy_symmetric_register(const char *call, void *buffer, size_t bytes);
void hy_symmetric_unregister(const char *call, void *symmetric);

#endif
