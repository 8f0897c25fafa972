/* A kernel cannot wake a thread, so while a GPU is attached one polls the board. */
#include "attachment.h"

#include "core/check.h"
#include "core/context.h"
#include "core/job.h"
#include "core/strided.h"
#include "util/ending.h"
#include "util/settings.h"
#include "util/thread.h"
#include "util/wait.h"

#include <inttypes.h>

/* In a virtual machine, waking each millisecond takes over 2% of a core. */
enum { NAP_NS = 4000000, NAPS_BETWEEN_WAIT_REPORTS = 250 };

static pthread_t monitor;
static atomic_bool running;

static _Atomic uint32_t *shared_word(uint32_t *word)
{
    return (_Atomic uint32_t *)word;
}

static uint32_t ticket_of(halyard_report_t *report)
{
    return atomic_load_explicit(shared_word(&report->ticket), memory_order_acquire);
}

/* Under MPS, a process that ends while its kernels run can fail the GPU's other clients. */
static void stop_kernels(void)
{
    atomic_store_explicit(shared_word(&hy_gpu.state.board->abort), 1, memory_order_release);
    hy_sleep(NAP_NS);
}

static void name_caller(const halyard_report_t *report, char *text, size_t room)
{
    if (report->host_call)
        snprintf(text, room, "%s", report->host_call);
    else
        snprintf(text, room, "%.*s, block (%u,%u,%u), thread (%u,%u,%u)", (int)sizeof report->call,
                 report->call, report->block[0], report->block[1], report->block[2],
                 report->thread[0], report->thread[1], report->thread[2]);
}

/* Repeats the kernel's check with the host's, which has the words for it. */
static _Noreturn void explain_fault(const halyard_report_t *report)
{
    void *address = (void *)report->address;
    const int number = (int)report->number;
    char call[192];

    name_caller(report, call, sizeof call);
    switch (report->event) {
    case HALYARD_EXITING:
        hy_ending_claim();
        hy_ending_abort(number);
    case HALYARD_BAD_RANGE:
        hy_gpu_check_range(call, "address", address, report->value, number);
        break;
    case HALYARD_BAD_WORD:
        hy_gpu_check_word(call, "address", address, report->value, number);
        break;
    case HALYARD_BAD_ATOMIC:
        hy_gpu_check_atomic(call, "address", address, report->value, number);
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
    default:
        break;
    }
    hy_fatal(call, "the kernel rejected its arguments (event %u); check them", report->event);
}

/* Prints the answer to the last request for a waiting thread, if there is one, and asks again. */
static void report_waits(halyard_board_t *board)
{
    static const char *const comparisons[] = {
        [SHMEM_CMP_EQ] = "==", [SHMEM_CMP_NE] = "!=", [SHMEM_CMP_GT] = ">",
        [SHMEM_CMP_GE] = ">=", [SHMEM_CMP_LT] = "<",  [SHMEM_CMP_LE] = "<="};
    const halyard_report_t *report = &board->wait;
    const uint32_t asked =
        atomic_load_explicit(shared_word(&board->wait_ticket), memory_order_relaxed);
    char call[192];

    if (ticket_of(&board->wait) != asked)
        return;
    if (asked > 0 && halyard_is_comparison((int)report->number)) {
        name_caller(report, call, sizeof call);
        hy_warn(call, "waited for the word at %p to be %s %" PRIu64 "; it was %" PRIu64,
                (void *)report->address, comparisons[report->number], report->value, report->seen);
    }
    atomic_store_explicit(shared_word(&board->wait_ticket), asked + 1, memory_order_release);
}

static void *watch(void *unused)
{
    halyard_board_t *board = hy_gpu.state.board;

    for (unsigned naps = 0; atomic_load_explicit(&running, memory_order_acquire); naps++) {
        if (ticket_of(&board->fault) != 0)
            explain_fault(&board->fault);
        if (hy_settings.debug && naps % NAPS_BETWEEN_WAIT_REPORTS == 0)
            report_waits(board);
        hy_ending_poll();
        hy_sleep(NAP_NS);
    }
    return unused;
}

void hy_monitor_start(const char *call)
{
    hy_ending_hooks.stop_kernels = stop_kernels;
    atomic_store_explicit(&running, true, memory_order_release);
    monitor = hy_thread_start(call, watch);
}

void hy_monitor_stop(const char *call)
{
    if (atomic_exchange_explicit(&running, false, memory_order_acq_rel))
        hy_thread_join(call, monitor);
    hy_ending_hooks.stop_kernels = NULL;
}
