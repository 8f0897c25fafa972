#include "cuda/staging.h"

#include "cuda/batch.h"
#include "util/thread.h"

#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUstreamCaptureMode callers_mode;
static CUstream stream;
static hy_cuda_atomic_t *enqueue_atomic;
static hy_staging_t *staging;
static size_t used;       /* Of the room, by copies that may not have run yet. */
static hy_batch_t stores; /* Not yet enqueued. */

bool hy_staging_start(hy_cuda_atomic_t *atomic, hy_staging_t *pinned, hy_reason_t *why)
{
    enqueue_atomic = atomic;
    staging = pinned;
    used = stores.count = 0;
    return hy_cuda_create_stream(&stream, why);
}

void hy_staging_stop(const char *call, bool context_lives)
{
    if (stream && context_lives)
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(stream));
    stream = NULL;
}

static void enter(const char *call)
{
    hy_lock(call, &lock);
    hy_cuda_enter(call);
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

static void wait_for_stream(const char *call)
{
    hy_batch_end(&stores);
    hy_cuda_check(call, "reach GPU memory", hy_cuda.cuStreamSynchronize(stream));
    used = 0;
}

static char *take_room(const char *call, size_t bytes)
{
    if (bytes > sizeof staging->room - used)
        wait_for_stream(call);

    char *room = &staging->room[used];
    used += hy_round_up(bytes, _Alignof(hy_staging_t));
    return room;
}

static void enqueue_copy(const char *call, void *dest, const void *source, size_t bytes)
{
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
        wait_for_stream(call);
        memcpy(on_host + done, room, piece);
    }
}

static void do_atomic(const char *call, const hy_request_t *request)
{
    char *word = hy_place_at(request->place, request->pe);

    if (request->atomic == HALYARD_ATOMIC_FETCH) {
        download(call, request->local, word, request->bytes);
    } else if (request->atomic == HALYARD_ATOMIC_SET && !request->local) {
        hy_batch_write(&stores, (uintptr_t)word, request->operand, request->bytes);
    } else if (!request->local) {
        hy_batch_end(&stores);
        enqueue_atomic(call, stream, request, NULL);
    } else {
        uint64_t *old = (uint64_t *)take_room(call, sizeof *old);

        hy_batch_end(&stores);
        enqueue_atomic(call, stream, request, old);
        wait_for_stream(call);
        memcpy(request->local, old, request->bytes);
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
    wait_for_stream(call);
    leave(call);
}

const hy_server_t hy_staging_server = {submit, finish};

void hy_staging_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes)
{
    enter(call);
    upload(call, on_gpu, on_host, bytes);
    wait_for_stream(call);
    leave(call);
}

void hy_staging_download(const char *call, void *on_host, const void *on_gpu, size_t bytes)
{
    enter(call);
    download(call, on_host, on_gpu, bytes);
    leave(call);
}
