#include "diag/abort.h"

#include "diag/exit_handshake.h"
#include "diag/status.h"
#include "util/clock.h"
#include "util/error.h"

#include <stdlib.h>

#define POLL_INTERVAL_NS HY_MILLISECOND
#define HEAD_START_NS (500 * HY_MILLISECOND)
#define CLAIM_TIMEOUT_NS (2 * HY_SECOND)

static bool shares_with_pe_0;

void hy_abort_follow(uint32_t notification)
{
    if (notification & HY_HOST_HAS_FLUSHED)
        hy_global_exit_count_flushed_host();
    else
        hy_abort_word_advance(hy_status_table(),
                              (notification & HY_JOB_EXITS ? HY_JOB_EXITS : HY_JOB_ENDS) |
                                  (notification & HY_EXIT_CODE_MASK));
}

void hy_abort_poll(void)
{
    const uint32_t state = hy_abort_word(hy_status_table());

    if (HY_LIKELY(!(state & (HY_JOB_ENDS | HY_JOB_EXITS))))
        return;
    if ((state & HY_JOB_EXITS) || hy_global_exit_was_called() || hy_global_exit_is_following())
        hy_global_exit_follow((int)(state & HY_EXIT_CODE_MASK));
    else
        hy_terminate((int)(state & HY_EXIT_CODE_MASK));
}

void hy_abort_await(uint64_t nanoseconds)
{
    for (const uint64_t end = hy_nanoseconds() + nanoseconds; hy_nanoseconds() < end;
         hy_sleep(POLL_INTERVAL_NS))
        hy_abort_poll();
}

void hy_abort_claim(void)
{
    /* The wait is bounded, in case the PE that holds the claim dies before it ends the job. */
    if (!hy_abort_word_change(hy_status_table(), HY_JOB_RUNS, HY_JOB_CLAIMED))
        hy_abort_await(CLAIM_TIMEOUT_NS);
}

void hy_abort_set_shares_with_pe_0(bool shares)
{
    shares_with_pe_0 = shares;
}

void hy_abort_await_cause(void)
{
    hy_abort_await(HEAD_START_NS);
}

void hy_abort_with_message(const char *call, const char *text)
{
    /*
     * If PEs on many hosts fail together, PE 0's host reports first, and its abort ends the others
     * before they print.
     */
    if (!shares_with_pe_0 && hy_error_pe() != 0)
        hy_abort_await_cause();
    hy_abort_claim();
    hy_warn(call, "%s", text);
    hy_terminate_job(EXIT_FAILURE);
}
