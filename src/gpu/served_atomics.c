/*
 * Atomics on GPU memory that a spinning kernel may be waiting for. They need a kernel of ours.
 *
 * A launch in the program's context blocks while the program waits in cudaMemcpy or cudaFree. One
 * in the staging context does not, but without MPS it has to wait for a time slice. So there a
 * runner thread tries the first, and the second follows if that takes long. Whichever kernel claims
 * the ticket first does the atomic.
 */
#include "gpu/attachment.h"

#include "diag/wait.h"
#include "util/worker.h"

#define RUNNER "serving an atomic on GPU memory"

/* Less than a time slice, and far more than a launch. */
enum { PATIENCE_NS = 500000, CHECK_AFTER_NS = 1000000000 };

static hy_atomic_result_t *receipt;
static uint64_t tickets;
static CUstream programs_stream;
static CUfunction in_staging_context;

static hy_worker_t *runner;
static hy_served_task_t runners_task;
static atomic_bool runner_is_busy;

bool hy_served_atomics_start(hy_atomic_result_t *pinned, hy_reason_t *why)
{
    receipt = pinned;
    tickets = 0;
    return hy_cuda_create_stream(&programs_stream, why);
}

bool hy_served_atomics_load(hy_reason_t *why)
{
    return hy_kernel_load_apart(HY_KERNEL_SERVED_ATOMIC, &in_staging_context, why);
}

/* Under MPS, a first launch in the staging context can stall the GPU until no kernel runs. */
bool hy_served_atomics_rehearse(hy_reason_t *why)
{
    const hy_served_task_t nothing = {.ticket = 0};

    if (!hy_served_atomics_load(why))
        return false;
    hy_function_launch(RUNNER, in_staging_context, HY_ONE_THREAD, NULL, &nothing);
    return hy_cuda_try(why, "run a kernel in a second context", hy_cuda.cuCtxSynchronize());
}

void hy_served_atomics_stop(const char *call, bool context_lives)
{
    if (runner)
        hy_worker_join(call, runner);
    if (programs_stream && context_lives) {
        /* The kernel that lost the last race still has to touch the ledger. */
        hy_cuda_check(call, "finish an atomic", hy_cuda.cuStreamSynchronize(programs_stream));
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(programs_stream));
    }
    runner = NULL;
    programs_stream = NULL;
    in_staging_context = NULL;
}

static void launch_in_programs_context(const char *call, const hy_served_task_t *task)
{
    hy_cuda_enter(call);
    hy_kernel_launch(call, HY_KERNEL_SERVED_ATOMIC, hy_gpu_spare_block(), programs_stream, task);
    hy_cuda_leave(call);
}

static void run(void *task)
{
    launch_in_programs_context(RUNNER, task);
    atomic_store_explicit(&runner_is_busy, false, memory_order_release);
}

static bool is_done_within(uint64_t span)
{
    const uint64_t deadline = hy_nanoseconds() + span;

    for (unsigned spins = 0;
         atomic_load_explicit(hy_shared64(&receipt->ticket), memory_order_acquire) != tickets;
         hy_spin(&spins))
        if (hy_nanoseconds() > deadline)
            return false;
    return true;
}

static bool try_by_runner(const char *call, const hy_served_task_t *task)
{
    const uint64_t deadline = hy_nanoseconds() + PATIENCE_NS;

    /* A kernel can be done before its launch has returned. */
    for (unsigned spins = 0; atomic_load_explicit(&runner_is_busy, memory_order_acquire);
         hy_spin(&spins))
        if (hy_nanoseconds() > deadline)
            return false;
    if (!runner)
        runner = hy_worker_spawn(call, run, &runners_task);
    runners_task = *task;
    atomic_store_explicit(&runner_is_busy, true, memory_order_relaxed);
    hy_worker_wake(call, runner);
    return is_done_within(PATIENCE_NS);
}

uint64_t hy_serve_atomic(const char *call, CUstream staging_stream, const hy_request_t *request)
{
    const hy_served_task_t task = {hy_atomic_task(request, &receipt->old_value),
                                   &hy_gpu.state.device_state->atomic_claim, ++tickets,
                                   &receipt->ticket};

    if (!in_staging_context)
        launch_in_programs_context(call, &task);
    else if (hy_gpu.is_under_mps || !try_by_runner(call, &task))
        hy_function_launch(call, in_staging_context, hy_gpu_spare_block(), staging_stream, &task);

    /* Only the driver can tell of a failure. */
    while (!is_done_within(CHECK_AFTER_NS))
        hy_cuda_check(
            call, "reach GPU memory",
            hy_cuda.cuStreamSynchronize(in_staging_context ? staging_stream : programs_stream));
    return receipt->old_value;
}
