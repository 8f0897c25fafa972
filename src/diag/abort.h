/*
 * Ending a job early. The host's PEs share one word (ending_word.h): the first to claim it says why
 * the job fails, then writes the status there. The others see it in their waits, flush their output
 * and leave. global_exit.h has the orderly way.
 */
#ifndef HY_DIAG_ABORT_H
#define HY_DIAG_ABORT_H

#include "diag/terminate.h"

/* Returns only to the first caller on the host. Later ones leave with that caller's status. */
void hy_abort_claim(void);

/* Takes another host's news. The next poll acts on it, unless a PE here has a claim. */
void hy_abort_follow(uint32_t news);

/* Leaves if the job has ended. */
void hy_abort_poll(void);

/* The same for so long, while someone who knows more may end it. */
void hy_abort_await(uint64_t nanoseconds);

/* Whether this PE shares its abort word with PE 0. */
void hy_abort_set_shares_with_pe_0(bool shares);

/* The library's handler of fatal errors. Of several PEs that fail together, one prints. */
_Noreturn void hy_abort_with_message(const char *call, const char *text);

/* Before a failure that another PE's may have caused: leaves quietly if that ends the job first. */
void hy_abort_await_cause(void);

#endif
