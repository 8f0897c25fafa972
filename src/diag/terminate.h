/* The last steps of a process whose job ends early. */
#ifndef HY_DIAG_TERMINATE_H
#define HY_DIAG_TERMINATE_H

#include "diag/abort_word.h"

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
} hy_terminate_hooks_t;

extern HY_HIDDEN hy_terminate_hooks_t hy_terminate_hooks;

/* Tells the other hosts and the launcher, once. The launcher may then kill this process. */
void hy_terminate_notify(int status);

/* Flushes the output, stops the kernels, notifies, and exits with no handlers. */
_Noreturn void hy_terminate(int status);

/* For the PE that has claimed the abort word: the same, after it has stored the status there. */
_Noreturn void hy_terminate_job(int status);

/* For a thread that will flush the output itself, and then keep the streams locked. */
void hy_terminate_skip_flush(void);

#endif
