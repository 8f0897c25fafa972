#include "cuda/staging.h"

#include "cuda/batch.h"
#include "util/thread.h"

#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUstreamCaptureMode callers_mode;
static CUcontext own_context; /* Or NULL. */
static CUstream programs_stream, stream;
static bool is_busy;
static hy_staging_atomic_t *run_atomic;
static hy_staging_t *staging;
static size_t used;       /* Of the room, by copies that may not have run yet. */
static hy_batch_t stores; /* Not yet enqueued. */

bool hy_staging_start(hy_staging_atomic_t *atomic, hy_staging_t *pinned, hy_reason_t *why)
{
    run_atomic = atomic;
    staging = pinned;
    used = stores.count = 0;
    if (!hy_cuda_create_stream(&programs_stream, why))
        return false;
    stream = programs_stream;
    return true;
}

/* Half of a context's memory is kept for kernels' stacks, and the one kernel here has none. */
static bool create_context(bool (*furnish)(hy_reason_t *why), hy_reason_t *why)
{
    const char *action = "make a second context on the GPU, to serve kernels and other PEs from "
                         "(under MPS, try a lower CUDA_DEVICE_MAX_CONNECTIONS)";
    CUcontext popped;

    if (!hy_cuda_try(why, action, hy_cuda.cuCtxCreate_v2(&own_context, 0, hy_cuda_device)))
        return false;

    const bool is_ready = hy_cuda_try(why, action, hy_cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 0)) &&
                          hy_cuda_create_stream(&stream, why) && furnish(why);
    return hy_cuda_try(why, action, hy_cuda.cuCtxPopCurrent(&popped)) && is_ready;
}

bool hy_staging_move_out(const char *call, bool (*furnish)(hy_reason_t *why), hy_reason_t *why)
{
    hy_lock(call, &lock);

    const bool has_moved = own_context || create_context(furnish, why);
    hy_unlock(call, &lock);
    return has_moved;
}

CUcontext hy_staging_context(void)
{
    return own_context ? own_context : hy_cuda_context;
}

void hy_staging_stop(const char *call, bool context_lives)
{
    if (programs_stream && context_lives)
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(programs_stream));
    if (own_context && context_lives)
        hy_cuda_check(call, "destroy a context", hy_cuda.cuCtxDestroy(own_context));
    stream = programs_stream = NULL;
    own_context = NULL;
}

static void enter(const char *call)
{
    hy_lock(call, &lock);
    hy_cuda_check(call, "select the GPU", hy_cuda.cuCtxPushCurrent(hy_staging_context()));
    callers_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    hy_cuda_swap_capture_mode(call, &callers_mode);
    stores.call = call;
    stores.stream = stream;
}

static void leave(const char *call)
{
    hy_cuda_swap_capture_mode(call, &callers_mode);
    hy_cuda_leave(call);
    hy_unlock(call, &lock);
}

static void wait_for_all(const char *call)
{
    hy_batch_end(&stores);
    if (is_busy)
        hy_cuda_check(call, "reach GPU memory", hy_cuda.cuStreamSynchronize(stream));
    is_busy = false;
    used = 0;
}

static char *take_room(const char *call, size_t bytes)
{
    if (bytes > sizeof staging->room - used)
        wait_for_all(call);

    char *room = &staging->room[used];
    used += hy_round_up(bytes, _Alignof(hy_staging_t));
    return room;
}

static void enqueue_copy(const char *call, void *dest, const void *source, size_t bytes)
{
    is_busy = true;
    hy_batch_end(&stores);
    hy_cuda_check(
        call, "copy GPU memory",
        hy_cuda.cuMemcpyAsync(hy_cuda_address(dest), hy_cuda_address(source), bytes, stream));
}

static void upload(const char *call, char *on_gpu, const char *on_host, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += sizeof staging->room) {
        const size_t piece = hy_min(bytes - done, sizeof staging->room);

        enqueue_copy(call, on_gpu + done, memcpy(take_room(call, piece), on_host + done, piece),
                     piece);
    }
}

static void download(const char *call, char *on_host, const char *on_gpu, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += sizeof staging->room) {
        const size_t piece = hy_min(bytes - done, sizeof staging->room);
        char *room = take_room(call, piece);

        enqueue_copy(call, room, on_gpu + done, piece);
        wait_for_all(call);
        memcpy(on_host + done, room, piece);
    }
}

static void do_atomic(const char *call, const hy_request_t *request)
{
    char *word = hy_place_at(request->place, request->pe);

    if (request->atomic == HALYARD_ATOMIC_FETCH) {
        download(call, request->local, word, request->bytes);
    } else if (request->atomic == HALYARD_ATOMIC_SET && !request->local) {
        is_busy = true;
        hy_batch_write(&stores, (uintptr_t)word, request->operand, request->bytes);
    } else {
        wait_for_all(call);

        const uint64_t old = run_atomic(call, stream, request);
        if (request->local)
            memcpy(request->local, &old, request->bytes);
    }
}

static void submit(const char *call, const hy_request_t *request)
{
    char *target = hy_place_at(request->place, request->pe);

    enter(call);
    if (request->operation == HY_PUT)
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

const hy_server_t hy_staging_server = {submit, finish};

void hy_staging_upload_strided(const char *call, char *on_gpu, const char *on_host,
                               const halyard_strides_t *strides)
{
    const size_t block = strides->block, most = sizeof staging->room / block;

    enter(call);
    for (size_t first = 0; first < strides->count; first += most) {
        const size_t count = hy_min(strides->count - first, most);
        char *room = take_room(call, count * block);
        const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                    .srcHost = room,
                                    .srcPitch = block,
                                    .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                    .dstDevice =
                                        hy_cuda_address(on_gpu + first * strides->dest_step),
                                    .dstPitch = strides->dest_step,
                                    .WidthInBytes = block,
                                    .Height = count};

        for (size_t i = 0; i < count; i++)
            memcpy(room + i * block, on_host + (first + i) * strides->source_step, block);
        is_busy = true;
        hy_batch_end(&stores);
        hy_cuda_check(call, "copy to GPU memory", hy_cuda.cuMemcpy2DAsync(&rows, stream));
    }
    wait_for_all(call);
    leave(call);
}

void hy_staging_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes)
{
    enter(call);
    upload(call, on_gpu, on_host, bytes);
    wait_for_all(call);
    leave(call);
}

void hy_staging_download(const char *call, void *on_host, const void *on_gpu, size_t bytes)
{
    enter(call);
    download(call, on_host, on_gpu, bytes);
    leave(call);
}
