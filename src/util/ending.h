/*
 * Ending a job early. The host's PEs share one word: the first to claim it says why the job ends,
 * then writes the status there. The others see it in their waits, flush their output and leave.
 */
#ifndef HY_UTIL_ENDING_H
#define HY_UTIL_ENDING_H

#include "util/base.h"

/* What upper layers do on the way out. Any may be NULL. */
typedef struct {
    void (*stop_kernels)(void);
    void (*tell_other_hosts)(int status);
    void (*tell_launcher)(int status);
} hy_ending_hooks_t;

extern HY_HIDDEN hy_ending_hooks_t hy_ending_hooks;

/* Until then, the word is this PE's own. */
void hy_ending_share(_Atomic uint32_t *shared);

/* Returns only to the first caller on the host. Later ones leave with that caller's status. */
void hy_ending_claim(void);

/* After a claim: leave at once, or through the program's exit handlers. */
_Noreturn void hy_ending_abort(int status);
_Noreturn void hy_ending_exit(int status);

/* Another host, or oshrun, has ended the job. The next poll leaves, unless a PE here has a claim.
 */
void hy_ending_follow(int status);

/* Whether this process is running its exit handlers for hy_ending_exit. */
bool hy_ending_is_exiting(void);

/* Whether the job has ended, and with what status. */
bool hy_ending_has_come(int *status);

/* Leaves if it has. */
void hy_ending_poll(void);

/* The same for so long, while someone who knows more may end it. */
void hy_ending_await(uint64_t nanoseconds);

#endif
