#include "cuda/batch.h"

void hy_batch_begin(hy_batch_t *batch, const char *call, CUstream stream)
{
    batch->call = call;
    batch->stream = stream;
    batch->count = 0;
}

void hy_batch_end(hy_batch_t *batch)
{
    if (batch->count > 0)
        hy_cuda_check(
            batch->call, "enqueue memory operations",
            hy_cuda.cuStreamBatchMemOp(batch->stream, batch->count, batch->operations, 0));
    batch->count = 0;
}

static void append(hy_batch_t *batch, CUstreamBatchMemOpParams operation)
{
    if (batch->count == HY_BATCH_CAPACITY)
        hy_batch_end(batch);
    batch->operations[batch->count++] = operation;
}

void hy_batch_write(hy_batch_t *batch, uint64_t word, uint64_t value, size_t size)
{
    const bool is_wide = size == sizeof(uint64_t);

    append(batch, (CUstreamBatchMemOpParams){
                      .writeValue = {.operation = is_wide ? CU_STREAM_MEM_OP_WRITE_VALUE_64
                                                          : CU_STREAM_MEM_OP_WRITE_VALUE_32,
                                     .address = word,
                                     .value64 = is_wide ? value : (uint32_t)value}});
}

void hy_batch_wait(hy_batch_t *batch, uint64_t word, CUstreamWaitValue_flags until, uint64_t value,
                   size_t size)
{
    const bool is_wide = size == sizeof(uint64_t);

    append(batch, (CUstreamBatchMemOpParams){
                      .waitValue = {.operation = is_wide ? CU_STREAM_MEM_OP_WAIT_VALUE_64
                                                         : CU_STREAM_MEM_OP_WAIT_VALUE_32,
                                    .address = word,
                                    .value64 = is_wide ? value : (uint32_t)value,
                                    .flags = until}});
}
