#include "global_exit.h"

#include "diag/abort_word.h"
#include "message.h"
#include "output.h"
#include "util/clock.h"
#include "util/system.h"

#include <signal.h>

/* A longer gap means that oshrun was stopped, or waited for its reader, which is no PE's fault. */
#define LONGEST_GAP_NS (100 * HY_MILLISECOND)

/* A PE may be a wrapper's child, whose exit oshrun does not see. */
static bool is_in_handlers(const hy_pe_status_t *pe_status)
{
    return hy_pe_status_exit_step(pe_status) == HY_EXIT_IN_HANDLERS &&
           hy_pe_status_phase(pe_status) != HY_PHASE_GONE &&
           kill(atomic_load_explicit(&pe_status->pid, memory_order_relaxed), 0) == 0;
}

bool global_exit_is_under_way(const hy_status_table_t *status_table, int status)
{
    static uint64_t polled_at, waited;
    const uint64_t now = hy_nanoseconds();

    waited += hy_min(now - polled_at, LONGEST_GAP_NS);
    polled_at = now;
    for (int pe = 0; pe < hy_status_table_count(status_table); pe++)
        if (is_in_handlers(&status_table->pes[pe]) ||
            (hy_pe_status_owes_flush(&status_table->pes[pe]) && waited < hy_flush_timeout(status)))
            return true;
    return false;
}

bool global_exit_check_flushes(const hy_status_table_t *status_table, int status)
{
    for (int pe = 0; pe < hy_status_table_count(status_table); pe++) {
        if (!hy_pe_status_owes_flush(&status_table->pes[pe]))
            continue;
        output_start_line();
        print_message(HY_NOT_FLUSHED, pe, hy_host_name().text,
                      (int)(hy_flush_timeout(status) / HY_SECOND));
        return false;
    }
    return true;
}
