/* Where the profiler's library gathers its figures. */
#ifndef HY_RUNTIME_FINALIZE_HOOK_H
#define HY_RUNTIME_FINALIZE_HOOK_H

/*
 * That library defines it, so here its address is NULL as a rule. If it is set, each PE calls it
 * once all have finished their work, finalizing or exiting, and while routines can still be called.
 */
extern __attribute__((weak, visibility("default"))) void (*halyard_profiler_at_finalize)(void);

#endif
