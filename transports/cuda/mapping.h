/* Puts memory into the attached GPU's address space. The caller has entered its context. */
#ifndef HY_TRANSPORTS_CUDA_MAPPING_H
#define HY_TRANSPORTS_CUDA_MAPPING_H

#include "cuda/driver.h"

/* A stack of mappings, for one thread at a time. The initial state is all zeros. */
typedef struct {
    struct hy_mapping *newest;
    size_t count;
} hy_mappings_t;

/*
 * The mappings of the heaps and of the library's pinned memory. Only calls that all PEs make
 * together change them.
 */
extern HY_HIDDEN hy_mappings_t hy_heap_mappings;

/* Backs reserved addresses with new GPU memory, or with what a peer has exported. */
bool hy_cuda_map_new(const char *call, hy_mappings_t *all, char *address, size_t bytes,
                     hy_reason_t *why);
bool hy_cuda_map_peer(const char *call, hy_mappings_t *all, char *address, size_t bytes, int fd,
                      hy_reason_t *why);

/* Finds the mapping that holds `address`, if it is of this GPU's memory and can be exported. */
bool hy_cuda_find_shareable(const void *address, char **start, size_t *bytes, hy_reason_t *why);

/* Gives a file descriptor for the memory that is mapped at `address`. */
bool hy_cuda_export(const char *call, char *address, int *fd, hy_reason_t *why);

/* Page-locks host memory, so that kernels reach it at the same address. */
bool hy_cuda_pin(const char *call, hy_mappings_t *all, void *address, size_t bytes,
                 hy_reason_t *why);
bool hy_cuda_pin_unrecorded(void *address, size_t bytes, hy_reason_t *why);
void hy_cuda_unpin(const char *call, void *address);

bool hy_cuda_has_mapping_at(const hy_mappings_t *all, const void *address);

/* Undoes the newest mappings until `count` are left. */
void hy_cuda_unmap_to(const char *call, hy_mappings_t *all, size_t count);

/* If the context is gone, pinned memory is not unpinned; only its records are dropped. */
void hy_cuda_unmap_all(const char *call, hy_mappings_t *all, bool context_lives);

#endif
