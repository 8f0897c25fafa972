/*
 * Chooses the path of each copy: the service kernel, the GPU's copy engines or the driver's copy. A
 * lock guards the first two, and only its holder leaves work outstanding. A thread that finds it
 * taken does not wait, but has the driver do its operation.
 */
#ifndef HY_TRANSPORTS_CUDA_PATHS_H
#define HY_TRANSPORTS_CUDA_PATHS_H

#include "cuda/dma.h"
#include "cuda/operand.h"
#include "cuda/service.h"

typedef struct {
    char *dest;
    const char *source;
    size_t bytes;
    hy_memory_kind_t dest_kind, source_kind;
    bool is_nonblocking; /* If so, the operands may be in use until the next flush. */
} hy_gpu_copy_t;

/* Both arguments are in use until hy_paths_close. The ring memory may be empty. */
void hy_paths_open(hy_dma_t *dma, hy_ring_memory_t ring_memory);
void hy_paths_close(void);

/* Does the copy, or leaves it outstanding. It may fill in kinds that are unknown. */
CUresult hy_paths_copy(const char *call, hy_gpu_copy_t *copy);

/* Like hy_service_do_word, but it also returns false if the service kernel is not tried. */
bool hy_paths_try_word(const hy_word_operation_t *word);

/* Completes what any thread has left outstanding. */
CUresult hy_paths_flush(void);

#endif
