/* shmem_global_exit. It gives way to a failure that has come first. */
#ifndef HY_DIAG_GLOBAL_EXIT_H
#define HY_DIAG_GLOBAL_EXIT_H

_Noreturn void hy_global_exit(int status);

/* For a kernel's call: this PE only flushes, as the others do. */
_Noreturn void hy_global_exit_without_handlers(int status);

#endif
