#include "call.h"

#include "ranges.h"
#include "text.h"
#include "util/clock.h"
#include "util/tool_names.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static HY_COLD void *find_twin(const char *name)
{
    char twin_name[80];

    snprintf(twin_name, sizeof twin_name, "p%s", name);

    void *twin = dlsym(RTLD_NEXT, twin_name);
    /* A plug-in's libraries, as under Python, are not among the next. */
    void *library = twin ? NULL : dlopen("libhalyard.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        twin = dlsym(library, twin_name);
    if (!twin) {
        hy_complain("%s has no twin %s; build the program with this Halyard's " HY_OSHCC, name,
                    twin_name);
        _exit(1);
    }
    return twin;
}

void *hy_profiling_name_of(const char *name, void *_Atomic *found)
{
    void *twin = atomic_load_explicit(found, memory_order_relaxed);

    if (HY_UNLIKELY(!twin))
        atomic_store_explicit(found, twin = find_twin(name), memory_order_relaxed);
    return twin;
}

void *hy_call_begin(hy_call_t *call, hy_routine_t *routine)
{
    void *twin = hy_profiling_name_of(routine->name, &routine->twin);

    call->routine = routine;
    call->has_range = hy_range_push(routine->name);
    call->start = hy_recorder_is_on() ? hy_nanoseconds() : 0;
    return twin;
}

/* A transfer of nothing may have no valid context or PE. */
static int world_pe(shmem_ctx_t ctx, int pe)
{
    shmem_team_t team;

    if (ctx == SHMEM_CTX_DEFAULT)
        return pe;
    if (HY_LIBRARY(shmem_ctx_get_team)(ctx, &team) != 0)
        return HY_NO_PEER;
    return HY_LIBRARY(shmem_team_translate_pe)(team, pe, SHMEM_TEAM_WORLD);
}

HY_INLINE void end(const hy_call_t *call, bool has_size, size_t bytes, hy_flow_t flow,
                   shmem_ctx_t ctx, int pe)
{
    if (call->start) {
        hy_event_t event = {
            .start = call->start, .nanoseconds = hy_nanoseconds() - call->start, .bytes = bytes};

        event.peer = world_pe(ctx, pe);
        hy_recorder_call(call->routine, event, has_size, flow);
    }
    if (call->has_range)
        hy_range_pop();
}

void hy_call_end(const hy_call_t *call)
{
    end(call, false, 0, HY_SENT, SHMEM_CTX_DEFAULT, HY_NO_PEER);
}

void hy_call_end_sized(const hy_call_t *call, size_t bytes)
{
    end(call, true, bytes, HY_SENT, SHMEM_CTX_DEFAULT, HY_NO_PEER);
}

void hy_call_end_transfer(const hy_call_t *call, size_t bytes, hy_flow_t flow, shmem_ctx_t ctx,
                          int pe)
{
    end(call, true, bytes, flow, ctx, pe);
}
