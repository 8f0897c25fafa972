#include "diag/global_exit.h"

#include "diag/abort.h"
#include "diag/exit_handshake.h"
#include "diag/status.h"

void hy_global_exit(int status)
{
    const uint32_t word = hy_ending_word(hy_memos_bulletin());

    if (!hy_exit_is_in_handlers() && word != HY_JOB_RUNS && !(word & HY_JOB_EXITS))
        hy_ending_claim();
    hy_exit_as_caller(status);
}

void hy_global_exit_without_handlers(int status)
{
    hy_bulletin_t *bulletin = hy_memos_bulletin();

    hy_ending_word_advance(bulletin, HY_JOB_EXITS | ((uint32_t)status & HY_STATUS_MASK));
    if (!(hy_ending_word(bulletin) & HY_JOB_EXITS))
        hy_ending_claim();
    hy_exit_as_follower(status);
}
