/* The wrappers that start and end a profile. */
#include "call.h"
#include "gather.h"
#include "output.h"
#include "ranges.h"
#include "runtime/finalize_hook.h"
#include "text.h"
#include "util/clock.h"

#include <stdlib.h>
#include <string.h>

void (*halyard_profiler_at_finalize)(void);

static char *folder;
static atomic_bool has_started;
static HY_THREAD_LOCAL const hy_call_t *finalizing; /* NULL at an exit without shmem_finalize. */

/* The PEs have waited for each other by now, so shmem_finalize ends here. */
static void finish(void)
{
    hy_profile_t profile;

    if (finalizing)
        hy_call_end(finalizing);
    finalizing = NULL;
    hy_recorder_close();
    if (hy_gather(&profile)) {
        hy_output(&profile, folder);
        hy_profile_free(&profile);
    }
    atomic_store_explicit(&has_started, false, memory_order_release);
}

static void start(hy_call_t *call, uint64_t entered)
{
    const char *wanted = getenv("HALYARD_PROFILE_DIR");

    if (wanted && *wanted && !atomic_exchange_explicit(&has_started, true, memory_order_acquire)) {
        const int pe = HY_LIBRARY(shmem_my_pe)();

        hy_profiler_set_pe(pe);
        free(folder);
        folder = strdup(wanted);
        halyard_profiler_at_finalize = finish;
        if (hy_recorder_open(pe, HY_LIBRARY(shmem_n_pes)(), entered) && hy_recorder_is_on())
            call->start = entered;
    }
    hy_call_end(call);
}

void shmem_init(void)
{
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(shmem_init, HY_MANAGES);

    HY_PROFILING_NAME(shmem_init)();
    start(&call, entered);
}

int shmem_init_thread(int requested, int *provided)
{
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(shmem_init_thread, HY_MANAGES);
    const int result = HY_PROFILING_NAME(shmem_init_thread)(requested, provided);

    start(&call, entered);
    return result;
}

static int start_if_done(hy_call_t *call, uint64_t entered, int result)
{
    if (result == 0)
        start(call, entered);
    else
        hy_call_end(call);
    return result;
}

int shmemx_init_attr(const shmemx_init_attr_t *attr)
{
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(shmemx_init_attr, HY_MANAGES);

    return start_if_done(&call, entered, HY_PROFILING_NAME(shmemx_init_attr)(attr));
}

int shmemx_init_unique_id(const shmemx_unique_id_t *id, int pe, int npes)
{
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(shmemx_init_unique_id, HY_MANAGES);

    return start_if_done(&call, entered, HY_PROFILING_NAME(shmemx_init_unique_id)(id, pe, npes));
}

void start_pes(int npes)
{
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(start_pes, HY_MANAGES);

    HY_PROFILING_NAME(start_pes)(npes);
    start(&call, entered);
}

void shmem_finalize(void)
{
    HY_BEGIN_CALL(shmem_finalize, HY_WAITS);

    finalizing = &call;
    HY_PROFILING_NAME(shmem_finalize)();
    if (finalizing)
        hy_call_end(&call);
    finalizing = NULL;
}

void shmem_pcontrol(int level, ...)
{
    hy_recorder_switch(level > 0);
    hy_ranges_switch(level > 0);
}
