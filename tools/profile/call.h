/* What a wrapper does around the library's routine. */
#ifndef HY_TOOLS_PROFILE_CALL_H
#define HY_TOOLS_PROFILE_CALL_H

#include "api/halves.h"
#include "recorder.h"

#include <pshmemx.h>

typedef struct {
    hy_routine_t *routine;
    uint64_t start; /* 0 if it is not recorded. */
    bool has_range;
} hy_call_t;

/* Starts the clock and the range, and declares `routine`, `call` and `target`. */
#define HY_BEGIN_CALL(routine_name, what)                                      \
    static hy_routine_t routine = {.name = #routine_name, .activity = (what)}; \
    hy_call_t call;                                                            \
    void *target = hy_call_begin(&call, &routine)

/* The library's routine, after HY_BEGIN_CALL for it. */
#define HY_PROFILING_NAME(name) ((__typeof__(name) *)target)

/* The same for the profiler's own calls. */
#define HY_LIBRARY(name)                                       \
    __extension__({                                            \
        static void *_Atomic found;                            \
        (__typeof__(name) *)hy_library_routine(#name, &found); \
    })

/* Finds the library's routine by its profiling name (pshmem_...), and caches it in `found`. */
void *hy_library_routine(const char *name, void *_Atomic *found);

/* Returns the library's routine. */
void *hy_call_begin(hy_call_t *call, hy_routine_t *routine);

/* Returns the sum of `counts`, which has one for each member, and may be GPU memory. */
size_t hy_call_total(shmem_team_t team, const size_t *counts);

void hy_call_end(const hy_call_t *call);
void hy_call_end_sized(const hy_call_t *call, size_t bytes);
void hy_call_end_transfer(const hy_call_t *call, size_t bytes, hy_flow_t flow, shmem_ctx_t ctx,
                          int pe);

#endif
