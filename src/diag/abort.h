/*
 * Aborting a job: which PE reports the failure, and how the others learn of it.
 *
 * The PEs of a host share an abort word (abort_word.h). The first PE to claim the word prints the
 * cause, and then stores the job's exit status in it. The other PEs poll the word in their waits,
 * and terminate (terminate.h) when they see the status. For the orderly end that a program asks
 * for, see global_exit.h.
 */
#ifndef HY_DIAG_ABORT_H
#define HY_DIAG_ABORT_H

#include "diag/terminate.h"

/*
 * Claims the abort word, and so the right to print the cause. Only the first caller on the host
 * returns at once. Later callers wait to exit with the first one's status, and return only if it
 * has stored none within two seconds.
 */
void hy_abort_claim(void);

/*
 * Applies another host's notification (terminate.h) to this host's abort word, unless a PE here has
 * claimed the word. The next poll acts on it.
 */
void hy_abort_follow(uint32_t notification);

/* Reads the abort word. If the job is ending, this PE terminates or follows the global exit. */
void hy_abort_poll(void);

/* Polls for `nanoseconds`, so that a PE which knows the cause can end the job first. */
void hy_abort_await(uint64_t nanoseconds);

/* Whether this PE shares its abort word with PE 0. */
void hy_abort_set_shares_with_pe_0(bool shares);

/* The library's handler of fatal errors. Of several PEs that fail together, one prints. */
_Noreturn void hy_abort_with_message(const char *call, const char *text);

/*
 * Call this before reporting an error that another PE's failure may have caused. If that failure
 * ends the job within half a second, this PE exits without a message.
 */
void hy_abort_await_cause(void);

#endif
