#include "gpu/proxy_thread.h"

#include "boot/job.h"
#include "cuda/service_instance.h"
#include "diag/abort.h"
#include "diag/wait.h"
#include "diag/wait_record.h"
#include "gpu/fallback.h"
#include "gpu/kernel_faults.h"
#include "gpu/kernel_waits.h"
#include "gpu/proxy.h"
#include "gpu/state.h"
#include "gpu/wait_markers.h"
#include "rma/staging.h"
#include "util/thread.h"

#include <stdio.h>

/* The longest sleep. In a virtual machine, waking each millisecond takes over 2% of a core. */
enum { SLEEP_NS = 4000000 };

/*
 * How long to wait for kernels' output. It is less than a launcher waits before it kills the PEs.
 */
enum { FLUSH_NS = 50000000 };

/*
 * After a descriptor, the thread spins for SPIN_NS. Then each sleep lasts a fraction of the time
 * that it has been idle.
 */
enum { SPIN_NS = 2000000, SLEEP_DIVISOR = 32 };

static pthread_t proxy_thread;
static atomic_bool running;

/*
 * A kernel writes the sequence number last, so this acquire makes the rest of its report visible.
 */
static uint32_t sequence_of(halyard_report_t *report)
{
    return atomic_load_explicit(hy_shared32(&report->sequence), memory_order_acquire);
}

static void *synchronize(void *unused)
{
    if (hy_cuda.cuCtxSetCurrent(hy_cuda_context) == CUDA_SUCCESS)
        (void)hy_cuda.cuCtxSynchronize();
    return unused;
}

/*
 * Kernels' printf output appears when the GPU is synchronized. That may never finish, so another
 * thread does it, and this one waits with a timeout.
 */
static void flush_kernels_output(void)
{
    const struct timespec deadline = hy_timespec(hy_nanoseconds() + FLUSH_NS);
    pthread_t thread;

    if (hy_thread_try_start("shmem_global_exit", &thread, synchronize, NULL, NULL) == 0)
        (void)pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline);
    fflush(NULL);
}

/* Under MPS, a process that ends while its kernels run can fail the GPU's other clients. */
static void stop_kernels(void)
{
    hy_service_allow(false);
    atomic_store_explicit(hy_shared32(&hy_gpu.state.control->abort), 1, memory_order_release);
    hy_sleep(SLEEP_NS);
    if (sequence_of(&hy_gpu.state.control->fault) != 0)
        flush_kernels_output();
}

static void poll_control_block(uint64_t now)
{
    halyard_control_t *control = hy_gpu.state.control;

    if (sequence_of(&control->fault) != 0)
        hy_kernel_fault_explain(&control->fault);
    hy_kernel_waits_poll(now);
    hy_wait_markers_poll(now);
    hy_abort_poll();
}

static void *run(void *unused)
{
    uint64_t worked_at = 0;
    hy_wait_t wait = {.is_progress_thread = true};

    hy_cuda_swap_capture_mode("the proxy", &(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
    for (;;) {
        const bool is_last_round = !atomic_load_explicit(&running, memory_order_acquire);
        const bool has_worked = (int)hy_proxy_progress() | (int)hy_fallback_progress();
        const uint64_t now = hy_nanoseconds();

        poll_control_block(now);
        if (has_worked) {
            worked_at = now;
            wait = (hy_wait_t){.is_progress_thread = true};
        } else if (hy_staged_has_any() || hy_fallback_has_outstanding() ||
                   (!is_last_round && now - worked_at < SPIN_NS)) {
            /* A collective posts its own records, which one of traffic would contradict. */
            if (hy_wait_step(&wait) && hy_staged_has_any())
                hy_record_wait(&wait, HY_WAIT_TRAFFIC, "the proxy",
                               "the calls of kernels to complete");
        } else if (is_last_round) {
            return unused;
        } else {
            hy_staging_sleep("the proxy", hy_min((now - worked_at) / SLEEP_DIVISOR, SLEEP_NS));
        }
    }
}

void hy_proxy_thread_start(const char *call)
{
    hy_proxy_start(call);
    hy_kernel_waits_start();
    hy_terminate_hooks.stop_kernels = stop_kernels;
    atomic_store_explicit(&running, true, memory_order_release);
    proxy_thread = hy_thread_start(call, run, NULL);
}

void hy_proxy_thread_stop(const char *call)
{
    if (!atomic_exchange_explicit(&running, false, memory_order_acq_rel))
        return;
    hy_thread_join(call, proxy_thread);
    hy_wait_markers_stop(call);
    hy_fallback_stop(call);
    hy_proxy_stop();
    hy_terminate_hooks.stop_kernels = NULL;
}
