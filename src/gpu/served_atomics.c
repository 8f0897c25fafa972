#include "gpu/served_atomics.h"

#include "cuda/driver.h"
#include "diag/wait.h"
#include "gpu/collective_launch.h"
#include "gpu/launch.h"
#include "gpu/state.h"
#include "util/worker.h"

#define SERVING "serving an atomic on GPU memory"

/* The timeout is less than a time slice, and far more than a launch takes. */
enum { TIMEOUT_NS = 500000, CHECK_AFTER_NS = 1000000000 };

static hy_atomic_result_t *result;
static uint64_t sequence;
static CUstream programs_stream;
static CUfunction in_second_context;

static hy_worker_t *worker;
static hy_served_task_t worker_task;
static atomic_bool worker_is_busy;

hy_word_task_t hy_atomic_task(const hy_request_t *request, uint64_t *old)
{
    return (hy_word_task_t){.word = (uintptr_t)hy_peer_address(request->location, request->pe),
                            .element = (halyard_element_t)request->bytes,
                            .op = (int)request->atomic,
                            .value = request->operand,
                            .compare = request->compare,
                            .fetched = old};
}

bool hy_served_atomics_start(hy_atomic_result_t *pinned, hy_reason_t *why)
{
    result = pinned;
    sequence = 0;
    return hy_cuda_create_stream(&programs_stream, why);
}

bool hy_served_atomics_load(hy_reason_t *why)
{
    return hy_kernel_load_private(HY_KERNEL_SERVED_ATOMIC, &in_second_context, why);
}

/* Under MPS, a first launch in the second context can stall the GPU until no kernel runs. */
bool hy_served_atomics_warm_up(hy_reason_t *why)
{
    const hy_served_task_t nothing = {.sequence = 0};

    if (!hy_served_atomics_load(why))
        return false;
    hy_function_launch(SERVING, in_second_context, HY_ONE_THREAD, NULL, &nothing);
    return hy_cuda_try(why, "run a kernel in a second context", hy_cuda.cuCtxSynchronize());
}

void hy_served_atomics_stop(const char *call, bool context_lives)
{
    if (worker)
        hy_worker_join(call, worker);
    if (programs_stream && context_lives) {
        /* The kernel that lost the last race still accesses the device state. */
        hy_cuda_check(call, "finish an atomic", hy_cuda.cuStreamSynchronize(programs_stream));
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(programs_stream));
    }
    worker = NULL;
    programs_stream = NULL;
    in_second_context = NULL;
}

static void launch_in_programs_context(const char *call, const hy_served_task_t *task)
{
    hy_cuda_enter(call);
    hy_kernel_launch(call, HY_KERNEL_SERVED_ATOMIC, hy_gpu_spare_block(), programs_stream, task);
    hy_cuda_leave(call);
}

static void run(void *task)
{
    launch_in_programs_context(SERVING, task);
    atomic_store_explicit(&worker_is_busy, false, memory_order_release);
}

static bool is_done_within(uint64_t span)
{
    const uint64_t deadline = hy_nanoseconds() + span;

    for (unsigned spins = 0;
         atomic_load_explicit(hy_shared64(&result->sequence), memory_order_acquire) != sequence;
         hy_spin(&spins))
        if (hy_nanoseconds() > deadline)
            return false;
    return true;
}

static bool try_by_worker(const char *call, const hy_served_task_t *task)
{
    const uint64_t deadline = hy_nanoseconds() + TIMEOUT_NS;

    /*
     * The worker may still be in its previous launch, because a kernel can finish before its launch
     * returns.
     */
    for (unsigned spins = 0; atomic_load_explicit(&worker_is_busy, memory_order_acquire);
         hy_spin(&spins))
        if (hy_nanoseconds() > deadline)
            return false;
    if (!worker)
        worker = hy_worker_spawn(call, run, &worker_task);
    worker_task = *task;
    atomic_store_explicit(&worker_is_busy, true, memory_order_relaxed);
    hy_worker_wake(call, worker);
    return is_done_within(TIMEOUT_NS);
}

uint64_t hy_serve_atomic(const char *call, CUstream server_stream, const hy_request_t *request)
{
    const hy_served_task_t task = {hy_atomic_task(request, &result->old_value),
                                   &hy_gpu.state.device_state->atomic_sequence, ++sequence,
                                   &result->sequence};

    if (!in_second_context)
        launch_in_programs_context(call, &task);
    else if (hy_gpu.is_under_mps || !try_by_worker(call, &task))
        hy_function_launch(call, in_second_context, hy_gpu_spare_block(), server_stream, &task);

    /* A kernel that has failed never responds, and only the driver can report that. */
    while (!is_done_within(CHECK_AFTER_NS))
        hy_cuda_check(
            call, "reach GPU memory",
            hy_cuda.cuStreamSynchronize(in_second_context ? server_stream : programs_stream));
    return result->old_value;
}
