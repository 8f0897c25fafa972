/*
 * The engine's paths, and the choice between them. One thread at a time holds them, and only it
 * leaves work under way. Any other does not wait, but has the driver do its operation.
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
    bool keeps_operands; /* They are the engine's until it has settled. */
} hy_gpu_copy_t;

/* Both are in use until the paths close. The room may be empty. */
void hy_paths_open(hy_dma_t *dma, hy_ring_memory_t room);
void hy_paths_close(void);

/* Does the copy, or leaves it under way. It may fill in the kinds. */
CUresult hy_paths_copy(const char *call, hy_gpu_copy_t *copy);

/* False if the agent does not take it, as hy_service_do_word. */
bool hy_paths_try_word(const hy_word_order_t *word);

/* Completes what any thread has left under way. */
CUresult hy_paths_settle(void);

#endif
