/* A kernel cannot wake a thread, so while a GPU is attached one polls the board and the ring. */
#include "gpu/attachment.h"

#include "boot/job.h"
#include "diag/abort.h"
#include "diag/global_exit.h"
#include "diag/wait.h"
#include "diag/wait_record.h"
#include "rma/check.h"
#include "rma/context.h"
#include "rma/strided.h"
#include "util/thread.h"

#include <stdio.h>

/* In a virtual machine, waking each millisecond takes over 2% of a core. */
enum { NAP_NS = 4000000 };

/* Less than a launcher waits before it ends the PEs. */
enum { FLUSH_NS = 50000000 };

/* After an order it spins for a while. Then each nap lasts a share of the time since. */
enum { SPIN_NS = 2000000, NAP_DIVISOR = 32 };

static pthread_t monitor;
static atomic_bool running;

static uint32_t ticket_of(halyard_report_t *report)
{
    return atomic_load_explicit(hy_shared32(&report->ticket), memory_order_acquire);
}

static void *synchronize(void *unused)
{
    if (hy_cuda.cuCtxSetCurrent(hy_cuda_context) == CUDA_SUCCESS)
        (void)hy_cuda.cuCtxSynchronize();
    return unused;
}

/* What kernels print comes out when the GPU is synchronized, which may never end. */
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
    hy_sleep(NAP_NS);
    if (ticket_of(&hy_gpu.state.control->fault) != 0)
        flush_kernels_output();
}

void hy_name_caller(const halyard_caller_t *caller, char text[HY_CALLER_BYTES])
{
    if (caller->host_call)
        snprintf(text, HY_CALLER_BYTES, "%s", caller->host_call);
    else
        snprintf(text, HY_CALLER_BYTES, "%.*s, block (%u,%u,%u), thread (%u,%u,%u)",
                 (int)sizeof caller->call - 1, caller->call, caller->block[0], caller->block[1],
                 caller->block[2], caller->thread[0], caller->thread[1], caller->thread[2]);
}

/* Repeats the kernel's check with the host's, which has the words for it. */
static _Noreturn void explain_fault(const halyard_report_t *report)
{
    void *address = (void *)report->address;
    const int number = (int)report->number;
    char call[HY_CALLER_BYTES];

    hy_name_caller(&report->caller, call);
    switch (report->event) {
    case HALYARD_EXITING:
        hy_global_exit_without_handlers(number);
    case HALYARD_BAD_RANGE:
        hy_gpu_check_operand(call, "address", address, report->value, number, HY_WRITES);
        break;
    case HALYARD_BAD_WORD:
    case HALYARD_BAD_ATOMIC:
        hy_gpu_check_operand(call, "address", address, report->value, number,
                             HY_WRITES | HY_ON_WORD);
        break;
    case HALYARD_BAD_MEMBER:
        hy_check_pe(call, number, (int)report->value);
        break;
    case HALYARD_BAD_ROOT:
        hy_reject_root(call, number, (int)report->value);
    case HALYARD_BAD_STRIDES:
        hy_reject_strides(call, (ptrdiff_t)report->address, (ptrdiff_t)report->value,
                          (size_t)report->number);
    case HALYARD_BAD_OVERLAP:
        hy_gpu_reject_overlap(call, address, (void *)report->value);
    case HALYARD_BAD_COMPARISON:
        hy_check_comparison(call, number);
        break;
    case HALYARD_BAD_SIGNAL_OP:
        hy_check_signal_op(call, number);
        break;
    case HALYARD_BAD_TEAM:
        hy_gpu_check_team(call, hy_team_of(call, address));
        break;
    case HALYARD_BAD_CONTEXT:
        hy_gpu_check_team(call, hy_context_of(call, address)->team);
        break;
    case HALYARD_BAD_UNLOCK:
        hy_reject_unlock(call, address);
    case HALYARD_BAD_UNIT:
        hy_reject_unit(call, number, report->address, report->value);
    default:
        break;
    }
    hy_fatal(call, "the kernel rejected its arguments (event %u); check them", report->event);
}

static void read_board(uint64_t now)
{
    halyard_control_t *control = hy_gpu.state.control;

    if (ticket_of(&control->fault) != 0)
        explain_fault(&control->fault);
    hy_kernel_waits_attend(now);
    hy_wait_markers_attend(now);
    hy_abort_poll();
}

static void *watch(void *unused)
{
    uint64_t worked_at = 0;
    hy_wait_t wait = {.is_progress_thread = true};

    hy_cpu_access_for_kernels("the proxy");
    for (;;) {
        const bool is_last_round = !atomic_load_explicit(&running, memory_order_acquire);
        const bool has_worked = hy_proxy_work();
        const uint64_t now = hy_nanoseconds();

        read_board(now);
        if (has_worked) {
            worked_at = now;
            wait = (hy_wait_t){.is_progress_thread = true};
        } else if (hy_proxy_is_waiting() || (!is_last_round && now - worked_at < SPIN_NS)) {
            if (hy_wait_step(&wait))
                hy_record_wait(&wait, HY_WAIT_TRAFFIC, "the proxy",
                               "the calls of kernels to complete");
        } else if (is_last_round) {
            return unused;
        } else {
            hy_backoff_sleep(now - worked_at, NAP_DIVISOR, NAP_NS);
        }
    }
}

void hy_proxy_thread_start(const char *call)
{
    hy_proxy_start(call);
    hy_kernel_waits_start();
    hy_terminate_hooks.stop_kernels = stop_kernels;
    atomic_store_explicit(&running, true, memory_order_release);
    monitor = hy_thread_start(call, watch, NULL);
}

void hy_proxy_thread_stop(const char *call)
{
    if (!atomic_exchange_explicit(&running, false, memory_order_acq_rel))
        return;
    hy_thread_join(call, monitor);
    hy_wait_markers_stop(call);
    hy_fallback_workers_stop(call);
    hy_proxy_stop(call);
    hy_terminate_hooks.stop_kernels = NULL;
}
