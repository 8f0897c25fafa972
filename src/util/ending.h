/*
 * Ending a job early. The host's PEs share one word (ending_word.h): the first to claim it says why
 * the job fails, then writes the status there. The others see it in their waits, flush their output
 * and leave. global_exit.h has the orderly way.
 */
#ifndef HY_UTIL_ENDING_H
#define HY_UTIL_ENDING_H

#include "util/ending_word.h"

/* Between hosts, news is a value of that word, or this with HY_JOB_EXITS. */
enum { HY_HOST_HAS_FLUSHED = 0x400 };

/* What upper layers do on the way out. Any may be NULL. */
typedef struct {
    void (*stop_kernels)(void);
    void (*stop_progress_thread)(void);
    void (*tell_other_hosts)(uint32_t news);
    /* Called again and again, with the number of HY_HOST_HAS_FLUSHED that this PE has received. */
    bool (*have_all_hosts_flushed)(bool this_one_has, int reports);
    void (*tell_launcher)(int status);
} hy_ending_hooks_t;

extern HY_HIDDEN hy_ending_hooks_t hy_ending_hooks;

/* Until then, the word is this PE's own. */
void hy_ending_share(_Atomic uint32_t *shared);

/* Returns only to the first caller on the host. Later ones leave with that caller's status. */
void hy_ending_claim(void);

/* After a claim: leaves at once. */
_Noreturn void hy_ending_abort(int status);

/* Tells the other hosts and the launcher, once. The launcher may then kill this process. */
void hy_ending_tell(int status);

/* Takes another host's news. The next poll acts on it, unless a PE here has a claim. */
void hy_ending_follow(uint32_t news);

/* Leaves if the job has ended. */
void hy_ending_poll(void);

/* The same for so long, while someone who knows more may end it. */
void hy_ending_await(uint64_t nanoseconds);

#endif
