#include "cuda/server.h"

#include "cuda/batch.h"
#include "cuda/dma.h"
#include "cuda/operand.h"
#include "util/descriptors.h"
#include "util/thread.h"

#include <string.h>

#define ACTION "copy GPU memory"

enum { MOST_DEFERRED = 256, MOST_DEFERRED_BYTES = 32768, MOST_STORES_FOR_A_PUT = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hy_cuda_guard_t guard;
static CUcontext own_context;       /* The second context, or NULL. */
static atomic_bool has_own_context; /* It is set once that context is ready. */
static hy_dma_t in_programs_context, in_own_context, *dma;
static bool is_busy;
static hy_cuda_server_atomic_t *run_atomic;
static hy_ring_memory_t ring_memory;
static hy_batch_t stores; /* Not yet enqueued. */

/* Small downloads wait in the ring memory, so that many share one synchronization. */
static hy_transfer_t deferred[MOST_DEFERRED];
static size_t ndeferred;

bool hy_cuda_server_start(hy_cuda_server_atomic_t *atomic, hy_cuda_server_memory_t *pinned,
                          hy_reason_t *why)
{
    run_atomic = atomic;
    ring_memory = (hy_ring_memory_t){pinned->ring_memory, sizeof pinned->ring_memory, 0};
    stores.count = 0;
    dma = &in_programs_context;
    return hy_dma_start(dma, why);
}

/*
 * Half of a context's memory is reserved for kernels' stacks. The one kernel that runs here needs
 * none, so the stack size is set to 0.
 */
static bool create_context(bool (*load)(hy_reason_t *why), hy_reason_t *why)
{
    const char *action = "make a second context on the GPU, to serve kernels and other PEs from "
                         "(under MPS, try a lower CUDA_DEVICE_MAX_CONNECTIONS)";
    CUcontext popped;

    if (!hy_cuda_try(why, action, hy_cuda.cuCtxCreate_v2(&own_context, 0, hy_cuda_device)))
        return false;

    const bool is_ready = hy_cuda_try(why, action, hy_cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 0)) &&
                          hy_dma_start(&in_own_context, why) && load(why);
    dma = &in_own_context;
    dma->avoids_sms = true;
    return hy_cuda_try(why, action, hy_cuda.cuCtxPopCurrent(&popped)) && is_ready;
}

bool hy_cuda_server_use_own_context(const char *call, bool (*load)(hy_reason_t *why),
                                    hy_reason_t *why)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool is_ready = true;

    hy_lock(call, &lock);
    if (!own_context) {
        /* A context comes with a thread, which must not take the program's signals. */
        const sigset_t signals = hy_signals_block(call);

        hy_reserve_standard_descriptors();
        hy_cuda_swap_capture_mode(call, &mode);
        is_ready = create_context(load, why);
        atomic_store_explicit(&has_own_context, is_ready, memory_order_release);
        hy_cuda_swap_capture_mode(call, &mode);
        hy_signals_restore(call, &signals);
    }
    hy_unlock(call, &lock);
    return is_ready;
}

CUcontext hy_cuda_server_context(void)
{
    return atomic_load_explicit(&has_own_context, memory_order_acquire) ? own_context
                                                                        : hy_cuda_context;
}

void hy_cuda_server_stop(const char *call, bool context_lives)
{
    hy_dma_stop(call, &in_programs_context, context_lives);
    hy_dma_stop(call, &in_own_context, context_lives);
    if (own_context)
        hy_cuda_check_unless_gone(call, "destroy a context", hy_cuda.cuCtxDestroy(own_context));
    own_context = NULL;
    atomic_store_explicit(&has_own_context, false, memory_order_relaxed);
}

static void enter(const char *call)
{
    hy_lock(call, &lock);
    hy_cuda_check(call, "select the GPU", hy_cuda_guard_enter(hy_cuda_server_context(), &guard));
    stores.call = call;
    stores.stream = dma->stream;
}

static void leave(const char *call)
{
    hy_cuda_check(call, "restore the thread's GPU", hy_cuda_guard_leave(guard, CUDA_SUCCESS));
    hy_unlock(call, &lock);
}

static void wait_for_all(const char *call)
{
    hy_batch_end(&stores);
    if (is_busy)
        hy_cuda_check(call, "reach GPU memory", hy_cuda.cuStreamSynchronize(dma->stream));
    for (const hy_transfer_t *transfer = deferred; transfer < deferred + ndeferred; transfer++)
        memcpy(transfer->on_host, transfer->ring, transfer->bytes);
    ndeferred = 0;
    is_busy = false;
    ring_memory.used = 0;
}

/* Plans the transfer's ring and allocates it, waiting for earlier transfers if need be. */
static void allocate_ring(const char *call, hy_transfer_t *transfer, hy_copy_row_t row)
{
    hy_pipeline_plan(transfer, row, &ring_memory);
    while (!hy_pipeline_allocate_ring(transfer, &ring_memory))
        wait_for_all(call);
}

static CUresult enqueue_within_gpu(const hy_transfer_t *transfer)
{
    const CUdeviceptr local = hy_cuda_address(transfer->on_host),
                      target = hy_cuda_address(transfer->on_gpu);

    return transfer->direction == HY_TO_GPU
               ? hy_cuda.cuMemcpyAsync(target, local, transfer->bytes, dma->stream)
               : hy_cuda.cuMemcpyAsync(local, target, transfer->bytes, dma->stream);
}

static void enqueue(const char *call, const hy_transfer_t *transfer, char *pinned)
{
    hy_cuda_check(
        call, ACTION,
        hy_dma_enqueue(dma, transfer->direction, pinned, transfer->on_gpu, transfer->bytes));
}

static void defer_download(const char *call, hy_transfer_t transfer)
{
    if (ndeferred == MOST_DEFERRED)
        wait_for_all(call);
    allocate_ring(call, &transfer, (hy_copy_row_t){.buffer = MOST_DEFERRED_BYTES, .count = 1});
    enqueue(call, &transfer, transfer.ring);
    deferred[ndeferred++] = transfer;
}

/* This uses no workers, because the network is slower than one copying thread. */
static void run_transfer(const char *call, hy_transfer_t transfer)
{
    const hy_memory_kind_t kind = hy_memory_kind(transfer.on_host, transfer.bytes);

    hy_batch_end(&stores);
    if (kind == HY_ON_GPU) {
        hy_cuda_check(call, ACTION, enqueue_within_gpu(&transfer));
    } else if (kind == HY_PINNED) {
        enqueue(call, &transfer, transfer.on_host);
    } else if (transfer.direction == HY_FROM_GPU && transfer.bytes <= MOST_DEFERRED_BYTES) {
        defer_download(call, transfer);
    } else {
        allocate_ring(call, &transfer, hy_copy_row(transfer.direction, transfer.bytes));
        hy_pipeline_run(&transfer, &dma->backend);
        hy_cuda_check(call, ACTION, dma->failure);
    }
    is_busy = true;
}

static void store(char *word, uint64_t value, size_t size)
{
    is_busy = true;
    hy_batch_write(&stores, (uintptr_t)word, value, size);
}

static void upload(const char *call, char *on_gpu, const char *on_host, size_t bytes)
{
    run_transfer(call, (hy_transfer_t){.direction = HY_TO_GPU,
                                       .on_host = (char *)on_host,
                                       .on_gpu = on_gpu,
                                       .bytes = bytes});
}

static void download(const char *call, char *on_host, const char *on_gpu, size_t bytes)
{
    run_transfer(call, (hy_transfer_t){.direction = HY_FROM_GPU,
                                       .on_host = on_host,
                                       .on_gpu = (char *)on_gpu,
                                       .bytes = bytes});
}

/* A few words join the batch of stores, which also spares the stream a change of engines. */
static void put_from_host(const char *call, char *target, const char *source, size_t bytes)
{
    const uintptr_t bits = (uintptr_t)target | bytes;
    const size_t size = bits % sizeof(uint64_t) == 0 ? sizeof(uint64_t) : sizeof(uint32_t);

    if (bits % size != 0 || bytes > MOST_STORES_FOR_A_PUT * size) {
        upload(call, target, source, bytes);
        return;
    }
    for (size_t i = 0; i < bytes; i += size)
        store(target + i, halyard_word_from(source + i, size), size);
}

static void do_atomic(const char *call, const hy_request_t *request)
{
    char *word = hy_peer_address(request->location, request->pe);

    if (request->atomic == HALYARD_ATOMIC_FETCH) {
        download(call, request->local, word, request->bytes);
    } else if (request->atomic == HALYARD_ATOMIC_SET && !request->local) {
        store(word, request->operand, request->bytes);
    } else {
        wait_for_all(call);

        const uint64_t old = run_atomic(call, dma->stream, request);
        if (request->local)
            memcpy(request->local, &old, request->bytes);
    }
}

static void submit(const char *call, const hy_request_t *request)
{
    char *target = hy_peer_address(request->location, request->pe);

    enter(call);
    if (request->operation == HY_PUT && !request->is_local_on_gpu)
        put_from_host(call, target, request->local, request->bytes);
    else if (request->operation == HY_PUT)
        upload(call, target, request->local, request->bytes);
    else if (request->operation == HY_GET)
        download(call, request->local, target, request->bytes);
    else
        do_atomic(call, request);
    if (request->has_signal) {
        const hy_request_t signal = hy_signal_request(request);

        do_atomic(call, &signal);
    }
    leave(call);
}

static void finish(const char *call)
{
    enter(call);
    wait_for_all(call);
    leave(call);
}

hy_server_t hy_cuda_server = {submit, finish, NULL};

void hy_cuda_server_upload_strided(const char *call, char *on_gpu, const char *on_host,
                                   const halyard_strides_t *strides)
{
    const size_t block = strides->block, most = ring_memory.bytes / block;

    enter(call);
    for (size_t first = 0; first < strides->count; first += most) {
        const size_t count = hy_min(strides->count - first, most);
        const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                    .srcHost = ring_memory.start,
                                    .srcPitch = block,
                                    .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                    .dstDevice =
                                        hy_cuda_address(on_gpu + first * strides->dest_step),
                                    .dstPitch = strides->dest_step,
                                    .WidthInBytes = block,
                                    .Height = count};

        wait_for_all(call);
        for (size_t i = 0; i < count; i++)
            memcpy(ring_memory.start + i * block, on_host + (first + i) * strides->source_step,
                   block);
        is_busy = true;
        hy_cuda_check(call, ACTION, hy_cuda.cuMemcpy2DAsync(&rows, dma->stream));
    }
    wait_for_all(call);
    leave(call);
}

void hy_cuda_server_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes)
{
    enter(call);
    upload(call, on_gpu, on_host, bytes);
    wait_for_all(call);
    leave(call);
}

void hy_cuda_server_download(const char *call, void *on_host, const void *on_gpu, size_t bytes)
{
    enter(call);
    download(call, on_host, on_gpu, bytes);
    wait_for_all(call);
    leave(call);
}
