/*
 * The handshake that follows a shmem_global_exit, so that no output is lost.
 *
 * Each PE that makes the call (a caller) runs its exit handlers, and every other PE (a follower)
 * flushes its output. Only then may a launcher end the job. oshrun tracks these steps in its status
 * table. Under other launchers the PEs wait for each other, and then notify the launcher.
 */
#ifndef HY_DIAG_EXIT_HANDSHAKE_H
#define HY_DIAG_EXIT_HANDSHAKE_H

#include <stdbool.h>

/*
 * These enclose the time for which the PE uses one status table. If there are other PEs, the first
 * starts the exit watcher: a thread that flushes the program's output when the job ends, even if
 * the program is not in the library. `has_own_table` says that the table is not oshrun's.
 */
void hy_global_exit_enable(const char *call, bool has_other_pes, bool has_own_table);
void hy_global_exit_disable(const char *call);

/* These take the role of a caller or of a follower. Only a caller runs its exit handlers. */
_Noreturn void hy_exit_as_caller(int status);
_Noreturn void hy_exit_as_follower(int status);

/* Whether this thread is running those handlers. */
bool hy_exit_is_in_handlers(void);

/* The library's destructor calls this. It returns only if the process may go on with its exit. */
void hy_global_exit_at_exit(void);

/* Whether this PE is a caller, and whether it is a follower. */
bool hy_global_exit_was_called(void);
bool hy_global_exit_is_following(void);

/*
 * A thread that finds HY_JOB_EXITS in the abort word calls this to make its PE a follower. It
 * returns during a short grace period, in which the program may still make the call itself, and it
 * returns in a PE that is a caller.
 */
void hy_global_exit_follow(int status);

/* Counts a notification that a child of this host, in the tree of hosts, has flushed. */
void hy_global_exit_count_flushed_host(void);

#endif
