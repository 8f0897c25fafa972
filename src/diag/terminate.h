/*
 * The last steps of a process whose job ends early: flushing its output, stopping its kernels, and
 * notifying the other hosts and the launcher. abort.h and exit_handshake.h decide when.
 */
#ifndef HY_DIAG_TERMINATE_H
#define HY_DIAG_TERMINATE_H

#include "diag/abort_word.h"

/* A notification between hosts is a value of the abort word, or this flag with HY_JOB_EXITS. */
enum { HY_HOST_HAS_FLUSHED = 0x400 };

/* Upper layers set these hooks to take part in termination. Any may be NULL. */
typedef struct {
    void (*stop_kernels)(void);
    void (*stop_progress_thread)(void);
    void (*notify_other_hosts)(uint32_t notification);
    /* This is polled, with the number of HY_HOST_HAS_FLUSHED that this PE has received. */
    bool (*have_all_hosts_flushed)(bool this_one_has, int flushed_hosts);
    void (*notify_launcher)(int status);
    /* It is set only while every process that the launcher has started is a PE of this job. */
    void (*leave_launcher)(void);
} hy_terminate_hooks_t;

extern HY_HIDDEN hy_terminate_hooks_t hy_terminate_hooks;

/*
 * Notifies the other hosts and the launcher, once. The launcher may then kill this process.
 * `all_exit` says that every PE is about to exit by itself.
 */
void hy_terminate_notify(int status, bool all_exit);

/* Flushes the output, stops the kernels, notifies, and exits with no handlers. */
_Noreturn void hy_terminate(int status);

/* Stores the status in the abort word, which the caller has claimed, and then terminates. */
_Noreturn void hy_terminate_job(int status);

/*
 * Keeps hy_terminate from flushing. A follower of a global exit calls this because it flushes the
 * streams itself and keeps them locked, so a second flush would block.
 */
void hy_terminate_skip_flush(void);

#endif
