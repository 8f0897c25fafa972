#include "call.h"

#include "ranges.h"
#include "text.h"
#include "util/clock.h"
#include "util/tool_names.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static HY_COLD void *find_target(const char *name)
{
    char profiling_name[80];

    snprintf(profiling_name, sizeof profiling_name, "p%s", name);

    void *target = dlsym(RTLD_NEXT, profiling_name);
    /* RTLD_NEXT does not search the libraries of a plug-in, as under Python. */
    void *library = target ? NULL : dlopen("libhalyard.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        target = dlsym(library, profiling_name);
    if (!target) {
        hy_profiler_warn(
            "%s has no profiling name %s; build the program with this Halyard's " HY_OSHCC, name,
            profiling_name);
        _exit(1);
    }
    return target;
}

void *hy_library_routine(const char *name, void *_Atomic *found)
{
    void *target = atomic_load_explicit(found, memory_order_relaxed);

    if (HY_UNLIKELY(!target))
        atomic_store_explicit(found, target = find_target(name), memory_order_relaxed);
    return target;
}

void *hy_call_begin(hy_call_t *call, hy_routine_t *routine)
{
    void *target = hy_library_routine(routine->name, &routine->target);

    call->routine = routine;
    call->has_range = hy_range_push(routine->name);
    call->start = hy_recorder_is_on() ? hy_nanoseconds() : 0;
    return target;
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

size_t hy_call_total(shmem_team_t team, const size_t *counts)
{
    const size_t members = hy_recorder_is_on() ? (size_t)HY_LIBRARY(shmem_team_n_pes)(team) : 0;
    size_t total = 0, some[256];

    for (size_t done = 0; done < members; done += HY_COUNT(some)) {
        const size_t count = hy_min(members - done, HY_COUNT(some));

        if (HY_LIBRARY(shmemx_memcpy)(some, counts + done, count * sizeof *some) != 0)
            break;
        for (size_t i = 0; i < count; i++)
            total += some[i];
    }
    return total;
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
