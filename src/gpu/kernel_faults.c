#include "gpu/kernel_faults.h"

#include "boot/job.h"
#include "diag/global_exit.h"
#include "gpu/caller.h"
#include "gpu/operands.h"
#include "gpu/team_layout.h"
#include "rma/check.h"
#include "rma/context.h"
#include "rma/strided.h"
#include "team/signature.h"

#include <inttypes.h>

static _Noreturn void reject_entry(const char *call, halyard_channel_id_t channel)
{
    hy_fatal(call, "another %s of this PE is in a collective of the same team; %s",
             channel == HALYARD_KERNEL_CHANNEL ? "thread, warp or block" : "stream",
             channel == HALYARD_KERNEL_CHANNEL
                 ? "let one of them make the call, or give each a team of its own"
                 : "order the streams with an event, or give each a team of its own");
}

/* This repeats the kernel's check with the host's function, which has the text of the message. */
void hy_kernel_fault_explain(const halyard_report_t *report)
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
        hy_reject_overwrite(call, address, (void *)report->value);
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
    case HALYARD_BAD_ENTRY:
        reject_entry(call, (halyard_channel_id_t)number);
    case HALYARD_MISMATCH:
        hy_reject_gpu_mismatch(call, hy_job.pe, report->address, number, report->value);
    case HALYARD_BAD_COUNTS:
        hy_reject_counts(call, (int)report->value);
    case HALYARD_BAD_ROOM:
        hy_reject_overflow(call, report->address, report->value, number, report->seen);
    case HALYARD_BAD_LENGTH:
        hy_fatal(call,
                 "an array has %" PRIu64 " elements, not %" PRIu64 "; pass a target and a source "
                 "of one size, and a single element as a[i:i + 1]",
                 report->address, report->value);
    default:
        break;
    }
    hy_fatal(call, "the kernel rejected its arguments (event %u); check them", report->event);
}
