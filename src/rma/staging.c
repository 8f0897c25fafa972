#include "rma/staging.h"

#include "diag/wait_record.h"
#include "rma/transports.h"
#include "util/error.h"
#include "util/thread.h"

#include <errno.h>
#include <semaphore.h>

const hy_staging_backend_t *hy_staging_backend;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint contenders;
static atomic_bool is_asleep;
static sem_t wake_up;

static void lock(const char *call)
{
    if (!hy_try_lock(call, &mutex))
        hy_lock_as_contender(call, &mutex, &contenders);
}

void hy_staging_start(const char *call, const hy_staging_backend_t *backend,
                      hy_staging_buffers_t *buffers)
{
    hy_check_system(call, "make a semaphore", sem_init(&wake_up, 0, 0));
    hy_staged_open(call, backend, buffers);
    hy_staging_backend = backend;
}

bool hy_staging_progress(const char *call)
{
    if (!hy_staged_has_any() || atomic_load_explicit(&contenders, memory_order_relaxed) > 0 ||
        !hy_try_lock(call, &mutex))
        return false;

    const bool has_moved = hy_staged_advance_all(call);
    hy_unlock(call, &mutex);
    for (hy_via_t via = 0; via < HY_TRANSPORTS; via++)
        if (hy_transports[via] && hy_transports[via]->progress)
            hy_transports[via]->progress(call);
    return has_moved;
}

static void wait_step(const char *call, hy_wait_t *wait)
{
    if (hy_staging_progress(call))
        *wait = (hy_wait_t){0};
    else if (hy_wait_step(wait))
        hy_record_wait(wait, HY_WAIT_TRAFFIC, call, "transfers of GPU memory to complete");
}

void hy_staging_stop(const char *call)
{
    if (!hy_staging_backend)
        return;
    for (hy_wait_t wait = {0}; hy_staged_has_any();)
        wait_step(call, &wait);
    hy_staging_backend = NULL;
    hy_staged_close();
    hy_check_system(call, "destroy a semaphore", sem_destroy(&wake_up));
}

static bool try_append(const char *call, hy_endpoint_t *endpoint, const hy_staged_t *staged)
{
    lock(call);

    const bool is_taken = hy_staged_append(endpoint, staged);
    hy_unlock(call, &mutex);
    return is_taken;
}

/* Any thread may take a staged request's steps, so none may use the program's CUDA context. */
static hy_staged_t describe(const char *call, const hy_request_t *request, _Atomic uint32_t *done)
{
    hy_staged_t staged = {.request = *request, .done = done};

    staged.request.is_nonblocking = true;
    staged.via = hy_transport_for(request, HY_EXEC_PROXY);
    staged.needs_buffer =
        !hy_transport_takes_local(call, staged.via, &staged.request, HY_EXEC_PROXY);
    return staged;
}

/* A small request between host memory of the node is a plain copy, if none has to go before it. */
static bool try_copy(const char *call, hy_endpoint_t *endpoint, hy_request_t *request)
{
    if (request->bytes > HY_SMALL_BUFFER_BYTES || !hy_completion_is_idle(&endpoint->staged))
        return false;
    atomic_thread_fence(memory_order_release);
    return hy_transports[HY_VIA_MAPPED]->submit(call, request);
}

static bool try_inline(const char *call, hy_endpoint_t *endpoint, hy_request_t *request)
{
    if (request->bytes > sizeof request->operand ||
        (request->operation != HY_PUT && request->local))
        return false;
    lock(call);

    const bool is_taken = hy_staged_try_inline(call, endpoint, request);
    hy_unlock(call, &mutex);
    return is_taken;
}

/* Kernels send many small requests, for which the steps would cost more than the work. */
static bool try_at_once(const char *call, hy_endpoint_t *endpoint, hy_request_t request)
{
    if (request.is_local_on_gpu || request.has_signal)
        return false;
    if (hy_sym_offset_is_mapped(request.location, request.pe))
        return try_copy(call, endpoint, &request);
    return hy_node_rank(request.pe) < 0 && try_inline(call, endpoint, &request);
}

bool hy_staging_try_request(const char *call, hy_endpoint_t *endpoint, const hy_request_t *request,
                            _Atomic uint32_t *done)
{
    if (try_at_once(call, endpoint, *request)) {
        hy_staged_announce(done);
        return true;
    }

    const hy_staged_t staged = describe(call, request, done);
    return try_append(call, endpoint, &staged);
}

bool hy_staging_try_fence(const char *call, hy_endpoint_t *endpoint)
{
    return try_append(call, endpoint, &(hy_staged_t){.needs_fence = true});
}

bool hy_staging_try_flush(const char *call, hy_endpoint_t *endpoint, bool covers_all,
                          _Atomic uint32_t *done)
{
    return try_append(call, endpoint, &(hy_staged_t){.done = done, .follows_all = covers_all});
}

/* Through the two fences, either the sleeper sees the request or the submitter sees the flag. */
void hy_staging_sleep(const char *call, uint64_t nanoseconds)
{
    const struct timespec deadline = hy_timespec(hy_nanoseconds() + nanoseconds);

    atomic_store_explicit(&is_asleep, true, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    if (!hy_staged_has_any() && sem_clockwait(&wake_up, CLOCK_MONOTONIC, &deadline) != 0 &&
        errno != ETIMEDOUT && errno != EINTR)
        hy_check_system(call, "wait for requests", -1);
    atomic_store_explicit(&is_asleep, false, memory_order_relaxed);
}

static void wake_proxy_thread(const char *call)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&is_asleep, memory_order_relaxed) &&
        atomic_exchange_explicit(&is_asleep, false, memory_order_relaxed))
        hy_check_system(call, "wake the proxy", sem_post(&wake_up));
}

/*
 * Makes one copy of `owner` that is due, and returns its size or 0. The piece stays where it is
 * meanwhile, and the lock is free, because the copy may block.
 */
static size_t make_own_copy(const char *call, hy_endpoint_t *endpoint, const void *owner,
                            bool is_put)
{
    lock(call);

    hy_staged_t *piece = STAILQ_FIRST(&endpoint->queues[is_put ? HY_TO_SUBMIT : HY_TO_RETIRE]);
    while (piece && (piece->owner != owner || piece->awaited != HY_COPY_BY_OWNER))
        piece = STAILQ_NEXT(piece, in_queue);
    hy_unlock(call, &mutex);
    if (!piece)
        return 0;

    const size_t bytes = piece->bytes;
    hy_staging_backend->copy(call, is_put ? piece->buffer : piece->operand,
                             is_put ? piece->operand : piece->buffer, bytes);
    lock(call);
    piece->awaited = 0;
    hy_unlock(call, &mutex);
    return bytes;
}

void hy_staging_submit(const char *call, hy_endpoint_t *endpoint, const hy_request_t *request)
{
    const bool is_owned = request->is_local_on_gpu &&
                          !hy_staging_backend->can_enqueue(
                              call, request->local, endpoint->exec_context != HY_EXEC_PROGRAM);
    const bool waits = !request->is_nonblocking && !is_owned;
    _Atomic uint32_t done = 0;
    hy_staged_t staged = describe(call, request, waits ? &done : NULL);
    hy_wait_t wait = {0};

    staged.owner = is_owned ? &done : NULL;
    while (!try_append(call, endpoint, &staged))
        wait_step(call, &wait);
    wake_proxy_thread(call);
    for (size_t left = is_owned ? request->bytes : 0; left > 0; wait_step(call, &wait))
        left -= make_own_copy(call, endpoint, &done, request->operation == HY_PUT);
    while (waits && !atomic_load_explicit(&done, memory_order_acquire))
        wait_step(call, &wait);
}

void hy_staging_wait(const char *call, hy_endpoint_t *endpoint)
{
    const uint64_t number = hy_completion_issued(&endpoint->staged);

    for (hy_wait_t wait = {0}; !hy_completion_has_reached(&endpoint->staged, number);)
        wait_step(call, &wait);
}

void hy_staging_wait_for_all(const char *call, bool of_proxy)
{
    hy_wait_t wait = {0};

    if (!hy_staged_has_any())
        return;
    lock(call);
    for (const uint64_t number = hy_staged_latest(); hy_staged_has_any_until(number, of_proxy);) {
        hy_unlock(call, &mutex);
        wait_step(call, &wait);
        lock(call);
    }
    hy_unlock(call, &mutex);
}
