/* What the generated typed routines use to convert their arguments. */
#ifndef HY_API_NVSHMEM_ACCESS_H
#define HY_API_NVSHMEM_ACCESS_H

#include "api/halves.h"

#include <halyard/interop.h>
#include <halyard/nvshmem/typed.h>
#include <halyard/operations.h>

/* Returns the standard's number for one of NVSHMEM's comparisons. Any other is fatal. */
int hy_nvshmem_cmp(const char *call, int cmp);

/*
 * If `operand` is GPU memory of the caller's own PE that is not symmetric, these copy and return
 * true. It is whichever of `dest` and `source` would otherwise have to be symmetric.
 */
bool hy_nvshmem_copies(const void *operand, int pe, void *dest, const void *source, size_t bytes);
bool hy_nvshmem_copies_on_stream(struct CUstream_st *stream, const void *operand, int pe,
                                 void *dest, const void *source, size_t bytes);

#endif
