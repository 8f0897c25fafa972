#include "gpu/stream_semaphores.h"

#include "cuda/batch.h"
#include "gpu/cuda_context.h"
#include "gpu/gpu.h"
#include "gpu/launch.h"
#include "gpu/state.h"

hy_stream_semaphore_t *hy_stream_semaphore_take(const char *call, hy_reason_t *why)
{
    (void)call;
    for (hy_stream_semaphore_t *semaphore = hy_gpu.semaphores;
         semaphore < hy_gpu.semaphores + HY_STREAM_SEMAPHORES; semaphore++)
        if (!atomic_exchange_explicit(&semaphore->is_taken, true, memory_order_acquire))
            return semaphore;
    hy_fail(why, "%d graphs have been launched on streams, which is the most; destroy some",
            HY_STREAM_SEMAPHORES);
    return NULL;
}

void hy_stream_semaphore_give_back(const char *call, hy_stream_semaphore_t *semaphore)
{
    (void)call;
    atomic_store_explicit(&semaphore->is_taken, false, memory_order_release);
}

bool hy_stream_semaphores_are_used(void)
{
    for (const hy_stream_semaphore_t *semaphore = hy_gpu.semaphores;
         semaphore < hy_gpu.semaphores + HY_STREAM_SEMAPHORES; semaphore++)
        if (atomic_load_explicit(&semaphore->is_taken, memory_order_relaxed))
            return true;
    return false;
}

bool hy_stream_semaphore_would_capture(const char *call, CUstream stream)
{
    hy_gpu_enter(call);

    const bool captures = hy_is_capturing(call, stream);
    hy_cuda_leave(call);
    return captures;
}

static void write_word(hy_batch_t *batch, _Atomic uint64_t *word, uint64_t value)
{
    hy_batch_write(batch, (uintptr_t)word, value, sizeof value);
}

static void await_word(hy_batch_t *batch, _Atomic uint64_t *word, uint64_t least)
{
    hy_batch_wait(batch, (uintptr_t)word, CU_STREAM_WAIT_VALUE_GEQ, least, sizeof least);
}

/* The previous wait may be on another stream, so this one first waits until that is released. */
void hy_stream_semaphore_enqueue(const char *call, hy_stream_semaphore_t *semaphore,
                                 CUstream stream)
{
    const uint64_t before = semaphore->enqueued++;
    hy_batch_t batch;

    hy_gpu_enter(call);
    hy_batch_begin(&batch, call, stream);
    if (atomic_load_explicit(&semaphore->released, memory_order_relaxed) < before)
        await_word(&batch, &semaphore->released, before);
    write_word(&batch, &semaphore->arrived, before + 1);
    await_word(&batch, &semaphore->released, before + 1);
    hy_batch_end(&batch);
    hy_cuda_leave(call);
}

void hy_stream_semaphore_capture(const char *call, hy_stream_semaphore_t *semaphore,
                                 uint64_t launch_id, CUstream stream)
{
    hy_batch_t batch;

    hy_gpu_enter(call);
    hy_batch_begin(&batch, call, stream);
    write_word(&batch, &semaphore->launch_id, launch_id);
    await_word(&batch, &semaphore->is_done, 1);
    write_word(&batch, &semaphore->is_done, 0);
    hy_batch_end(&batch);
    hy_cuda_leave(call);
}
