/* The wrappers that start and end a profile. */
#include "tools/profile/call.h"
#include "tools/profile/gather.h"
#include "tools/profile/output.h"
#include "tools/profile/ranges.h"
#include "tools/profile/text.h"
#include "util/clock.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int depth;
static pid_t owner; /* 0 unless a profile is being taken. A forked child is no PE. */
static char *folder;
static atomic_bool is_called_off;

static void start(hy_call_t *call, uint64_t entered, bool nests)
{
    const bool is_first =
        nests ? atomic_fetch_add_explicit(&depth, 1, memory_order_relaxed) == 0
              : atomic_compare_exchange_strong_explicit(&depth, &(int){0}, 1, memory_order_relaxed,
                                                        memory_order_relaxed);
    const char *wanted = getenv("HALYARD_PROFILE_DIR");

    if (is_first && wanted && *wanted) {
        const int pe = HY_LIBRARY(shmem_my_pe)();

        hy_complain_as(pe);
        free(folder);
        folder = strdup(wanted);
        owner = getpid();
        if (hy_record_open(pe, HY_LIBRARY(shmem_n_pes)(), entered) && hy_record_is_on())
            call->start = entered;
    }
    hy_call_end(call);
}

/* The first step of gathering is where the PEs now wait for each other, so `call` ends there. */
static void finish(const hy_call_t *call)
{
    hy_profile_t profile;

    owner = 0;

    shmemx_sf_t forest = hy_gather_meet();
    hy_call_end(call);
    hy_record_close();
    if (hy_gather(forest, &profile)) {
        hy_output(&profile, folder);
        hy_profile_free(&profile);
    }
}

static bool must_finish(void)
{
    return owner == getpid() && !atomic_load_explicit(&is_called_off, memory_order_relaxed);
}

void shmem_init(void)
{
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(shmem_init, HY_MANAGES);

    HY_TWIN(shmem_init)();
    start(&call, entered, true);
}

int shmem_init_thread(int requested, int *provided)
{
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(shmem_init_thread, HY_MANAGES);
    const int result = HY_TWIN(shmem_init_thread)(requested, provided);

    start(&call, entered, true);
    return result;
}

int shmemx_init_attr(const shmemx_init_attr_t *attr)
{
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(shmemx_init_attr, HY_MANAGES);
    const int result = HY_TWIN(shmemx_init_attr)(attr);

    start(&call, entered, true);
    return result;
}

void shmem_finalize(void)
{
    HY_BEGIN_CALL(shmem_finalize, HY_WAITS);
    const bool is_last =
        atomic_fetch_sub_explicit(&depth, 1, memory_order_relaxed) == 1 && must_finish();

    if (is_last)
        finish(&call);
    HY_TWIN(shmem_finalize)();
    if (!is_last)
        hy_call_end(&call);
}

static void finish_at_exit(int status, void *unused)
{
    (void)unused;
    if (status != 0 || !must_finish())
        return;

    static hy_routine_t routine = {.name = "exit", .activity = HY_WAITS};
    finish(&(hy_call_t){.routine = &routine, .start = hy_record_is_on() ? hy_nanoseconds() : 0});
}

void start_pes(int npes)
{
    static atomic_flag has_handler = ATOMIC_FLAG_INIT;
    const uint64_t entered = hy_nanoseconds();
    HY_BEGIN_CALL(start_pes, HY_MANAGES);

    HY_TWIN(start_pes)(npes);
    start(&call, entered, false);
    if (!atomic_flag_test_and_set_explicit(&has_handler, memory_order_relaxed) &&
        on_exit(finish_at_exit, NULL) != 0)
        hy_complain("there is no room for an exit handler; call shmem_finalize to get a profile");
}

/* Exit handlers may still finalize, but the other PEs will not be there. */
void shmem_global_exit(int status)
{
    atomic_store_explicit(&is_called_off, true, memory_order_relaxed);
    HY_LIBRARY(shmem_global_exit)(status);
    __builtin_unreachable();
}

void globalexit(int status)
{
    shmem_global_exit(status);
}

void shmem_pcontrol(int level, ...)
{
    hy_record_switch(level > 0);
    hy_ranges_switch(level > 0);
}
