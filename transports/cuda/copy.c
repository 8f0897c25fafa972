#include "cuda/copy.h"

#include "cuda/paths.h"
#include "cuda/ring_memory.h"
#include "cuda/thread_pool.h"
#include "util/settings.h"

#include <string.h>
#include <unistd.h>

static atomic_bool is_open;
static hy_dma_t dma;
static hy_ring_memory_t ring_memory;

void hy_gpu_copy_flush(const char *call)
{
    const CUresult result = hy_paths_flush();

    if (HY_UNLIKELY(result != CUDA_SUCCESS))
        hy_cuda_check_unless_gone(call, "complete an operation on GPU memory", result);
}

static CUresult copy_and_flush(const char *call, hy_gpu_copy_t *copy)
{
    CUresult result = hy_paths_flush();

    if (result == CUDA_SUCCESS)
        result = hy_paths_copy(call, copy);

    /* A copy into pageable memory is already complete. */
    return result == CUDA_SUCCESS && copy->dest_kind != HY_PAGEABLE ? hy_paths_flush() : result;
}

static bool is_on_host(const void *operand, hy_memory_kind_t kind)
{
    return kind == HY_DRIVER_ONLY ? !hy_cuda_is_gpu_memory(operand) : kind != HY_ON_GPU;
}

bool hy_gpu_copy_blocking(const char *call, void *dest, const void *source, size_t bytes,
                          hy_reason_t *why)
{
    hy_gpu_copy_t copy = {dest, source, bytes, HY_UNKNOWN_KIND, HY_UNKNOWN_KIND, false};

    if (!atomic_load_explicit(&is_open, memory_order_acquire))
        return hy_driver_copy_unattached(dest, source, bytes, why);
    if (!hy_is_on_gpu(dest) && !hy_is_on_gpu(source)) {
        copy.dest_kind = hy_operand_kind(dest, source, bytes);
        if (is_on_host(dest, copy.dest_kind)) {
            copy.source_kind = hy_operand_kind(source, dest, bytes);
            if (is_on_host(source, copy.source_kind)) {
                memmove(dest, source, bytes);
                return true;
            }
        }
    }
    return hy_cuda_try(why, "copy GPU memory", copy_and_flush(call, &copy));
}

/* The symmetric side is host memory if the local one is GPU memory. */
static hy_memory_kind_t symmetric_kind(const hy_request_t *request)
{
    return hy_sym_offset_is_on_gpu(request->location) ? HY_ON_GPU : HY_UNKNOWN_KIND;
}

static void put(const char *call, const hy_request_t *request)
{
    hy_gpu_copy_t copy = {hy_peer_address(request->location, request->pe),
                          request->local,
                          request->bytes,
                          symmetric_kind(request),
                          HY_UNKNOWN_KIND,
                          request->is_nonblocking};

    hy_cuda_check(call, "copy to GPU memory", hy_paths_copy(call, &copy));
}

static void get(const char *call, const hy_request_t *request)
{
    hy_gpu_copy_t copy = {request->local,          hy_peer_address(request->location, request->pe),
                          request->bytes,          HY_UNKNOWN_KIND,
                          symmetric_kind(request), request->is_nonblocking};

    hy_cuda_check(call, "copy from GPU memory",
                  request->is_nonblocking ? hy_paths_copy(call, &copy)
                                          : copy_and_flush(call, &copy));
}

static void do_atomic(const char *call, const hy_request_t *request)
{
    uint64_t old;
    const hy_word_operation_t word = {
        request->atomic,  hy_peer_address(request->location, request->pe),
        request->bytes,   request->operand,
        request->compare, request->local ? &old : NULL};
    hy_reason_t why;

    if (request->local)
        hy_gpu_copy_flush(call);
    if (!hy_paths_try_word(&word)) {
        hy_cuda_check(call, "reach GPU memory", hy_service_flush());
        old = hy_driver_atomic(call, request);
    }
    if (request->local && !hy_gpu_copy_blocking(call, request->local, &old, request->bytes, &why))
        hy_fatal(call, "%s", why.text);
}

static bool submit(const char *call, hy_request_t *request)
{
    if (request->operation == HY_PUT)
        put(call, request);
    else if (request->operation == HY_GET)
        get(call, request);
    else
        do_atomic(call, request);
    if (request->has_signal) {
        const hy_request_t signal = hy_signal_request(request);

        /*
         * The flush orders the signal after data that the service kernel copies. Data that is
         * copied on the stream precedes the signal by stream order.
         */
        hy_cuda_check(call, "copy to GPU memory", hy_service_flush());
        do_atomic(call, &signal);
    }
    atomic_fetch_add_explicit(&request->completion->issued, 1, memory_order_release);
    return true;
}

/* All contexts' copies share one path, so this also waits for those that others began earlier. */
static void wait_for(const char *call, hy_completion_t *completion, int pe)
{
    const uint64_t sequence = completion ? hy_completion_issued(completion) : 0;

    (void)pe;
    if (atomic_load_explicit(&is_open, memory_order_acquire))
        hy_gpu_copy_flush(call);

    /* Another waiter may lower it again, which costs only a needless flush. */
    if (completion)
        atomic_store_explicit(&completion->completed, sequence, memory_order_release);
}

const hy_transport_t hy_cuda_transport = {.submit = submit, .wait = wait_for};

/* ---- Starting and stopping ---- */

bool hy_gpu_copy_start(hy_cuda_atomic_t *atomic, hy_service_launch_t *launch,
                       hy_gpu_copy_shared_t *pinned, hy_reason_t *why)
{
    if (!hy_dma_start(&dma, why))
        return false;
    hy_driver_copy_start(dma.stream, atomic, &pinned->results);
    return hy_service_start(launch, pinned->queues, why);
}

static void open_ring_memory(const char *call)
{
    const size_t bytes = hy_round_down(hy_settings.copy_pinned, hy_page_bytes());
    hy_reason_t why;

    hy_cuda_enter(call);
    if (bytes > 0 && !hy_ring_memory_open(call, &ring_memory, bytes, &why))
        hy_warn(call,
                "copies to and from the GPU are left to the driver, which is slower: %s; set a "
                "smaller HALYARD_COPY_PINNED, or 0",
                why.text);
    hy_cuda_leave(call);
}

void hy_gpu_copy_open(const char *call, const cpu_set_t *processors, size_t cores,
                      bool uses_service)
{
    const size_t workers = hy_min(hy_saturating_subtract(cores, 1), hy_settings.copy_threads);

    uses_service = uses_service && hy_settings.copy_agent == HY_COPY_AGENT_AUTO;
    open_ring_memory(call);
    hy_thread_pool_start(processors, workers);
    hy_service_allow(uses_service);
    if (hy_settings.debug)
        hy_warn(call,
                "copies have %zu bytes of pinned memory, up to %zu threads and %s service kernel",
                ring_memory.bytes, workers, uses_service ? "a" : "no");
    hy_paths_open(&dma, ring_memory);
    atomic_store_explicit(&is_open, true, memory_order_release);
}

void hy_gpu_copy_stop(const char *call, bool context_lives)
{
    if (atomic_exchange_explicit(&is_open, false, memory_order_relaxed))
        hy_paths_close();
    hy_thread_pool_stop(call);
    hy_service_stop(call, context_lives);
    hy_driver_copy_stop();
    hy_dma_stop(call, &dma, context_lives);
    hy_ring_memory_close(call, &ring_memory, context_lives);
}
