#include "cuda/engine.h"

#include "cuda/batch.h"
#include "util/thread.h"
#include "util/wait.h"

#include <string.h>

/* Several times what a write takes when nothing is in its way. */
enum { RECEIPT_PATIENCE_NS = 50000 };

typedef struct {
    unsigned type; /* A CUmemorytype, or 0 for ordinary host memory. */
    CUcontext context;
} owner_t;

static CUstream stream;
static hy_cuda_atomic_t *enqueue_atomic;
static hy_cuda_answers_t *answers;
static _Atomic uint32_t words_written;
static pthread_mutex_t old_value_lock = PTHREAD_MUTEX_INITIALIZER;

bool hy_cuda_engine_start(hy_cuda_atomic_t *atomic, hy_cuda_answers_t *pinned, hy_reason_t *why)
{
    enqueue_atomic = atomic;
    answers = pinned;
    return hy_cuda_create_stream(&stream, why);
}

void hy_cuda_engine_stop(const char *call, bool context_lives)
{
    if (stream && context_lives)
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(stream));
    stream = NULL;
}

CUstream hy_cuda_engine_stream(void)
{
    return stream;
}

static CUresult enqueue_copy(void *dest, const void *source, size_t bytes, CUstream on)
{
    return hy_cuda.cuMemcpyAsync(hy_cuda_address(dest), hy_cuda_address(source), bytes, on);
}

void hy_cuda_engine_finish(const char *call)
{
    hy_cuda_check(call, "reach GPU memory", hy_cuda.cuStreamSynchronize(stream));
}

static owner_t owner_of(const void *address)
{
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT};
    owner_t owner = {0};
    void *values[] = {&owner.type, &owner.context};

    /* This fails before CUDA has started, when there is no GPU memory yet. */
    if (hy_cuda.cuPointerGetAttributes(HY_COUNT(wanted), wanted, values,
                                       hy_cuda_address(address)) != CUDA_SUCCESS)
        return (owner_t){0};
    return owner;
}

bool hy_cuda_knows(const void *address)
{
    return owner_of(address).type != 0;
}

bool hy_cuda_is_gpu_memory(const void *address)
{
    return owner_of(address).type == CU_MEMORYTYPE_DEVICE;
}

/* A receipt in pinned memory arrives sooner than the driver notices. It is left the slow cases. */
static void write_word(const char *call, const hy_request_t *request)
{
    const uint32_t number = atomic_fetch_add_explicit(&words_written, 1, memory_order_relaxed) + 1;
    hy_batch_t batch;

    hy_batch_begin(&batch, call, stream);
    hy_batch_write(&batch, (uintptr_t)hy_place_at(request->place, request->pe), request->operand,
                   request->bytes);
    hy_batch_write(&batch, (uintptr_t)&answers->receipt, number, sizeof number);
    hy_batch_end(&batch);

    const uint64_t deadline = hy_nanoseconds() + RECEIPT_PATIENCE_NS;
    while (atomic_load_explicit(&answers->receipt, memory_order_acquire) != number) {
        if (hy_nanoseconds() > deadline) {
            hy_cuda_engine_finish(call);
            return;
        }
    }
}

static void do_atomic(const char *call, const hy_request_t *request)
{
    /* A stream write needs no SM, so it gets through beside a grid that fills the GPU. */
    if (request->atomic == HALYARD_ATOMIC_SET && !request->local) {
        write_word(call, request);
        return;
    }
    hy_lock(call, &old_value_lock);
    enqueue_atomic(call, stream, request, &answers->old_value);
    hy_cuda_engine_finish(call);

    const uint64_t old = answers->old_value;
    hy_reason_t why;
    hy_unlock(call, &old_value_lock);
    if (request->local && !hy_cuda_copy(request->local, &old, request->bytes, &why))
        hy_fatal(call, "%s", why.text);
}

static void submit(const char *call, const hy_request_t *request)
{
    char *target = hy_place_at(request->place, request->pe);

    hy_cuda_enter(call);
    if (request->operation == HY_PUT)
        hy_cuda_check(call, "copy to GPU memory",
                      enqueue_copy(target, request->local, request->bytes, stream));
    else if (request->operation == HY_GET)
        hy_cuda_check(call, "copy from GPU memory",
                      enqueue_copy(request->local, target, request->bytes, stream));

    if (request->operation == HY_ATOMIC) {
        do_atomic(call, request);
    } else if (request->has_signal) {
        const hy_request_t signal = hy_signal_request(request);

        do_atomic(call, &signal);
    } else {
        hy_cuda_engine_finish(call);
    }
    hy_cuda_leave(call);
}

const hy_transport_t hy_cuda_transport = {.submit = submit};

void hy_cuda_upload(const char *call, uint64_t address, const void *source, size_t bytes)
{
    hy_cuda_enter(call);
    hy_cuda_check(call, "copy to GPU memory", enqueue_copy((void *)address, source, bytes, stream));
    hy_cuda_engine_finish(call);
    hy_cuda_leave(call);
}

void hy_cuda_zero(const char *call, void *address, size_t bytes)
{
    hy_cuda_enter(call);
    hy_cuda_check(call, "zero GPU memory",
                  hy_cuda.cuMemsetD8Async(hy_cuda_address(address), 0, bytes, stream));
    hy_cuda_engine_finish(call);
    hy_cuda_leave(call);
}

/* With no GPU attached there is no stream of ours, so the copy makes one. */
static CUresult copy_in_context(void *dest, const void *source, size_t bytes)
{
    CUstream on = stream;
    CUresult result = on ? CUDA_SUCCESS : hy_cuda.cuStreamCreate(&on, CU_STREAM_NON_BLOCKING);

    if (result != CUDA_SUCCESS)
        return result;
    result = enqueue_copy(dest, source, bytes, on);
    if (result == CUDA_SUCCESS)
        result = hy_cuda.cuStreamSynchronize(on);

    const CUresult destroyed = stream ? CUDA_SUCCESS : hy_cuda.cuStreamDestroy(on);
    return result != CUDA_SUCCESS ? result : destroyed;
}

bool hy_cuda_copy(void *dest, const void *source, size_t bytes, hy_reason_t *why)
{
    const bool has_driver = hy_cuda_load(why);
    owner_t owner = has_driver ? owner_of(dest) : (owner_t){0};

    if (has_driver && owner.type != CU_MEMORYTYPE_DEVICE)
        owner = owner_of(source);
    if (owner.type != CU_MEMORYTYPE_DEVICE) {
        memmove(dest, source, bytes);
        return true;
    }

    /* Memory from a pool belongs to no context. */
    CUcontext context = stream ? hy_cuda_context : owner.context;
    if (!context && !hy_cuda_try(why, "find the thread's GPU", hy_cuda.cuCtxGetCurrent(&context)))
        return false;
    if (!hy_cuda_try(why, "select the memory's GPU (call cudaSetDevice)",
                     hy_cuda.cuCtxPushCurrent(context)))
        return false;

    const bool copied = hy_cuda_try(why, "copy GPU memory", copy_in_context(dest, source, bytes));
    return hy_cuda_try(why, "restore the thread's GPU", hy_cuda.cuCtxPopCurrent(&context)) &&
           copied;
}
