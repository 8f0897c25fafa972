#include "runtime/lifecycle.h"

#include "boot/boot.h"
#include "coll/barrier.h"
#include "coll/combine.h"
#include "coll/gpu/host_fallback.h"
#include "diag/abort.h"
#include "diag/exit_handshake.h"
#include "diag/global_exit.h"
#include "gpu/gpu.h"
#include "memory/image.h"
#include "rma/transports.h"
#include "runtime/active_set.h"
#include "runtime/budget.h"
#include "runtime/job.h"
#include "team/sync.h"
#include "util/descriptors.h"
#include "util/thread.h"

#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int depth;
static pid_t owner; /* A forked child inherits the state, but is no PE. */
static int exit_status;
static bool finalizes_by_exit; /* As after start_pes. */
static hy_finalizer_t *_Atomic finalizers;

static pthread_key_t main_thread_key;
static bool has_main_thread_exited;

/* The process ends with its last thread, so PMIx's must not be kept for a later init. */
static void note_main_thread_exit(void *unused)
{
    const char *call = "pthread_exit";

    (void)unused;
    if (owner != 0 && getpid() != owner)
        return;
    hy_lock(call, &lock);
    has_main_thread_exited = true;
    if (!hy_is_initialized())
        hy_job_leave_launcher(call);
    hy_unlock(call, &lock);
}

static void watch_main_thread(void)
{
    if (gettid() == getpid() && (pthread_key_create(&main_thread_key, note_main_thread_exit) != 0 ||
                                 pthread_setspecific(main_thread_key, &main_thread_key) != 0))
        hy_fatal("start-up", "no thread-specific key is left; make fewer with pthread_key_create");
}

/* Before main, and so before MPI, OpenMP or CUDA have started threads. */
__attribute__((constructor(101))) static void prepare(void)
{
    hy_error_set_fatal_handler(hy_abort_with_message);
    hy_reserve_standard_descriptors();
    hy_image_capture();
    hy_gpu_prepare();
    hy_boot_prepare();
    watch_main_thread();
}

void halyard_require_interface(unsigned interface)
{
    if (interface > HALYARD_INTERFACE)
        hy_fatal("loading the program",
                 "it was compiled with the headers of a newer Halyard (interface %u) than this "
                 "library, " PACKAGE_STRING " (interface %u); point LD_LIBRARY_PATH at the newer "
                 "library, or recompile with this one's " HY_OSHCC,
                 interface, HALYARD_INTERFACE);
}

bool hy_is_initialized(void)
{
    return atomic_load_explicit(&depth, memory_order_acquire) > 0;
}

static hy_finalizer_t *first_finalizer(void)
{
    return atomic_load_explicit(&finalizers, memory_order_acquire);
}

void hy_at_finalize(hy_finalizer_t *finalizer)
{
    if (atomic_exchange_explicit(&finalizer->is_listed, true, memory_order_relaxed))
        return;
    finalizer->next = first_finalizer();
    while (!atomic_compare_exchange_weak_explicit(&finalizers, &finalizer->next, finalizer,
                                                  memory_order_acq_rel, memory_order_acquire))
        continue;
}

static void drain_layers(const char *call)
{
    for (const hy_finalizer_t *layer = first_finalizer(); layer; layer = layer->next)
        if (layer->drain)
            layer->drain(call);
}

static void close_layers(const char *call)
{
    for (const hy_finalizer_t *layer = first_finalizer(); layer; layer = layer->next)
        if (layer->close)
            layer->close(call);
}

bool hy_team_finds_gpu(const char *call, hy_team_t *team)
{
    hy_reason_t why;

    if (team == &hy_world)
        return hy_gpu_open_heaps(call);
    return hy_sync_agree(call, team, hy_gpu_is_attached(&why), &why);
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    exit_status = status;
}

/* A program that succeeds without finalizing still waits for its peers, who may be reading it. */
__attribute__((destructor(101))) static void finalize_at_exit(void)
{
    if (hy_global_exit_was_called() || (getpid() == owner && hy_is_initialized()))
        hy_global_exit_at_exit();
    if (hy_global_exit_was_called() || getpid() != owner)
        return;
    if (hy_is_initialized() && exit_status != 0) {
        hy_job_abandon("exit");
        return;
    }
    drain_layers("exit");
    if (hy_what_lingers() & HY_REQUESTS_LINGER)
        hy_gpu_drain("exit");
    if (hy_is_initialized())
        hy_job_final_barrier("exit", !finalizes_by_exit, close_layers);
    hy_global_exit_disable("exit");
    hy_job_leave_launcher("exit");
}

static bool start_layers(const char *call, const shmemx_init_attr_t *attr)
{
    if (owner == 0)
        hy_check_system(call, "register an exit handler", -abs(on_exit(note_exit_status, NULL)));
    owner = getpid();
    hy_reserve_standard_descriptors();
    if (!hy_job_start(call, attr))
        return false;
    hy_combine_select((hy_simd_t)hy_settings.simd);
    hy_budget_forget();
    hy_gpu_start(call, hy_coll_host_fallback);
    hy_job_finish_start(call);
    return true;
}

int hy_init(const char *call, bool nests, const shmemx_init_attr_t *attr)
{
    hy_lock(call, &lock);

    const bool succeeds =
        hy_is_initialized() ? !attr || hy_job_has_group(call, attr) : start_layers(call, attr);
    finalizes_by_exit |= !nests;
    if (succeeds && (nests || !hy_is_initialized()))
        atomic_fetch_add_explicit(&depth, 1, memory_order_release);
    hy_unlock(call, &lock);
    return succeeds ? 0 : SHMEMX_ERROR_ORDER;
}

void hy_finalize(const char *call)
{
    /* Exit handlers may call this after shmem_global_exit, or in a forked child. */
    if (hy_global_exit_was_called() || (owner != 0 && getpid() != owner))
        return;
    hy_lock(call, &lock);
    hy_job_require(call);
    if (atomic_fetch_sub_explicit(&depth, 1, memory_order_acq_rel) > 1) {
        hy_unlock(call, &lock);
        hy_barrier(call, &hy_world);
        return;
    }
    drain_layers(call);
    hy_gpu_drain(call);
    hy_job_final_barrier(call, false, close_layers);
    for (const hy_finalizer_t *layer = first_finalizer(); layer; layer = layer->next)
        layer->forget(call);
    hy_gpu_finalize(call);
    hy_active_sets_stop();
    hy_job_stop(call);
    if (has_main_thread_exited)
        hy_job_leave_launcher(call);
    hy_unlock(call, &lock);
}
