/*
 * Batches of stream memory operations: writes and waits that a stream does without a kernel. The
 * caller has entered the context.
 */
#ifndef HY_TRANSPORTS_CUDA_BATCH_H
#define HY_TRANSPORTS_CUDA_BATCH_H

#include "cuda/driver.h"

/* The driver takes fewer than 256 operations at once. */
enum { HY_BATCH_CAPACITY = 96 };

typedef struct {
    const char *call;
    CUstream stream;
    unsigned count;
    CUstreamBatchMemOpParams operations[HY_BATCH_CAPACITY];
} hy_batch_t;

void hy_batch_begin(hy_batch_t *batch, const char *call, CUstream stream);
void hy_batch_end(hy_batch_t *batch);

/* Both take words of 4 or 8 bytes. A write is ordered after the stream's earlier writes. */
void hy_batch_write(hy_batch_t *batch, uint64_t word, uint64_t value, size_t size);
void hy_batch_wait(hy_batch_t *batch, uint64_t word, CUstreamWaitValue_flags until, uint64_t value,
                   size_t size);

#endif
