#include "cuda/driver_copy.h"

#include "cuda/batch.h"
#include "cuda/operand.h"
#include "diag/wait.h"
#include "util/thread.h"

#include <string.h>

/* This is several times what a write takes when nothing delays it. */
enum { ACK_TIMEOUT_NS = 50000 };

static CUstream stream;
static hy_cuda_atomic_t *enqueue_atomic;
static hy_driver_results_t *results;
static _Atomic uint32_t words_written;
static pthread_mutex_t old_value_lock = PTHREAD_MUTEX_INITIALIZER;

void hy_driver_copy_start(CUstream on, hy_cuda_atomic_t *atomic, hy_driver_results_t *pinned)
{
    stream = on;
    enqueue_atomic = atomic;
    results = pinned;
}

void hy_driver_copy_stop(void)
{
    stream = NULL;
}

CUstream hy_cuda_stream(void)
{
    return stream;
}

void hy_cuda_finish(const char *call)
{
    hy_cuda_check(call, "reach GPU memory", hy_cuda.cuStreamSynchronize(stream));
}

/*
 * The stream writes the word and then an ack in pinned memory, which the CPU sees sooner than
 * cuStreamSynchronize would return. That call is used only if the ack is late.
 */
static void write_word(const char *call, const hy_request_t *request)
{
    const uint32_t number = atomic_fetch_add_explicit(&words_written, 1, memory_order_relaxed) + 1;
    hy_batch_t batch;

    hy_batch_begin(&batch, call, stream);
    hy_batch_write(&batch, (uintptr_t)hy_peer_address(request->location, request->pe),
                   request->operand, request->bytes);
    hy_batch_write(&batch, (uintptr_t)&results->ack, number, sizeof number);
    hy_batch_end(&batch);

    const uint64_t deadline = hy_nanoseconds() + ACK_TIMEOUT_NS;
    for (unsigned spins = 0; atomic_load_explicit(&results->ack, memory_order_acquire) != number;
         hy_spin(&spins)) {
        if (hy_nanoseconds() > deadline) {
            hy_cuda_finish(call);
            return;
        }
    }
}

uint64_t hy_driver_atomic(const char *call, const hy_request_t *request)
{
    const char *action = "reach GPU memory";
    hy_cuda_guard_t guard;
    uint64_t old = 0;

    hy_cuda_check(call, action, hy_cuda_guard_enter(hy_cuda_context, &guard));

    /* A stream write needs no SM, so it gets through beside a grid that fills the GPU. */
    if (request->atomic == HALYARD_ATOMIC_SET && !request->local) {
        write_word(call, request);
    } else {
        hy_lock(call, &old_value_lock);
        enqueue_atomic(call, stream, request, &results->old_value);
        hy_cuda_finish(call);
        old = results->old_value;
        hy_unlock(call, &old_value_lock);
    }
    hy_cuda_check(call, action, hy_cuda_guard_leave(guard, CUDA_SUCCESS));
    return old;
}

static CUresult copy_on(CUstream on, void *dest, const void *source, size_t bytes)
{
    const CUresult result =
        hy_cuda.cuMemcpyAsync(hy_cuda_address(dest), hy_cuda_address(source), bytes, on);

    return result == CUDA_SUCCESS ? hy_cuda.cuStreamSynchronize(on) : result;
}

CUresult hy_driver_copy(void *dest, const void *source, size_t bytes)
{
    hy_cuda_guard_t guard;
    const CUresult result = hy_cuda_guard_enter(hy_cuda_context, &guard);

    return result == CUDA_SUCCESS ? hy_cuda_guard_leave(guard, copy_on(stream, dest, source, bytes))
                                  : result;
}

void hy_cuda_upload(const char *call, uint64_t address, const void *source, size_t bytes)
{
    hy_cuda_check(call, "copy to GPU memory", hy_driver_copy((void *)address, source, bytes));
}

void hy_cuda_zero(const char *call, void *address, size_t bytes)
{
    hy_cuda_enter(call);
    hy_cuda_check(call, "zero GPU memory",
                  hy_cuda.cuMemsetD8Async(hy_cuda_address(address), 0, bytes, stream));
    hy_cuda_finish(call);
    hy_cuda_leave(call);
}

static CUresult copy_on_new_stream(void *dest, const void *source, size_t bytes)
{
    CUstream on;
    CUresult result = hy_cuda.cuStreamCreate(&on, CU_STREAM_NON_BLOCKING);

    if (result != CUDA_SUCCESS)
        return result;
    result = copy_on(on, dest, source, bytes);

    const CUresult destroyed = hy_cuda.cuStreamDestroy(on);
    return result != CUDA_SUCCESS ? result : destroyed;
}

bool hy_driver_copy_unattached(void *dest, const void *source, size_t bytes, hy_reason_t *why)
{
    const bool has_driver = hy_cuda_load(why);
    hy_memory_owner_t owner = has_driver ? hy_cuda_owner_of(dest) : (hy_memory_owner_t){0};
    hy_cuda_guard_t guard;

    if (has_driver && owner.type != CU_MEMORYTYPE_DEVICE)
        owner = hy_cuda_owner_of(source);
    if (owner.type != CU_MEMORYTYPE_DEVICE) {
        memmove(dest, source, bytes);
        return true;
    }

    /* Memory from a pool belongs to no context. */
    if (!owner.context &&
        !hy_cuda_try(why, "find the thread's GPU", hy_cuda.cuCtxGetCurrent(&owner.context)))
        return false;
    return hy_cuda_try(why, "select the memory's GPU (call cudaSetDevice)",
                       hy_cuda_guard_enter(owner.context, &guard)) &&
           hy_cuda_try(why, "copy GPU memory",
                       hy_cuda_guard_leave(guard, copy_on_new_stream(dest, source, bytes)));
}
