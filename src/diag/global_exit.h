/*
 * The entry points of shmem_global_exit. A failure that has already claimed the abort word takes
 * precedence. Otherwise they start the handshake of exit_handshake.h.
 */
#ifndef HY_DIAG_GLOBAL_EXIT_H
#define HY_DIAG_GLOBAL_EXIT_H

_Noreturn void hy_global_exit(int status);

/* This serves a call from a kernel: the PE runs no exit handlers, and flushes as a follower. */
_Noreturn void hy_global_exit_without_handlers(int status);

#endif
