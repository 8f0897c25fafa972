/*
 * shmem_global_exit. Each PE that calls it runs its exit handlers, and the others flush their
 * output. Only then may a launcher end the job. oshrun follows this on its bulletin; under other
 * launchers the PEs wait for each other, and then tell the launcher.
 */
#ifndef HY_DIAG_EXIT_HANDSHAKE_H
#define HY_DIAG_EXIT_HANDSHAKE_H

#include <stdbool.h>

/*
 * For as long as the PE uses one bulletin. If there are other PEs, it starts a thread that flushes
 * the program's output when the job ends, wherever the program is.
 */
void hy_global_exit_enable(const char *call, bool has_other_pes, bool has_own_bulletin);
void hy_global_exit_disable(const char *call);

/* The two parts that a PE can take. Only a caller runs its exit handlers. */
_Noreturn void hy_exit_as_caller(int status);
_Noreturn void hy_exit_as_follower(int status);

/* Whether this thread is running those handlers. */
bool hy_exit_is_in_handlers(void);

/* In the library's destructor. It returns only if this process may go on with its exit. */
void hy_global_exit_at_exit(void);

/* Whether this PE has made the call, and whether it is leaving because another has. */
bool hy_global_exit_was_called(void);
bool hy_global_exit_is_following(void);

/* For a thread that finds the job exiting. It returns at first, and in a PE that has made the call.
 */
void hy_global_exit_follow(int status);

/* A host below this PE's in the tree has flushed. */
void hy_global_exit_count_report(void);

#endif
