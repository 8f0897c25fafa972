#include "diag/global_exit.h"

#include "diag/abort.h"
#include "diag/exit_handshake.h"
#include "diag/status.h"

void hy_global_exit(int status)
{
    const uint32_t word = hy_abort_word(hy_status_table());

    if (!hy_exit_is_in_handlers() && word != HY_JOB_RUNS && !(word & HY_JOB_EXITS))
        hy_abort_claim();
    hy_exit_as_caller(status);
}

void hy_global_exit_without_handlers(int status)
{
    hy_status_table_t *status_table = hy_status_table();

    hy_abort_word_advance(status_table, HY_JOB_EXITS | ((uint32_t)status & HY_EXIT_CODE_MASK));
    if (!(hy_abort_word(status_table) & HY_JOB_EXITS))
        hy_abort_claim();
    hy_exit_as_follower(status);
}
