#include "runtime/job.h"

#include "boot/explain.h"
#include "boot/init_attr.h"
#include "boot/ring.h"
#include "cuda/copy_table.h"
#include "diag/abort.h"
#include "diag/deadlock.h"
#include "diag/exit_handshake.h"
#include "diag/global_exit.h"
#include "diag/timeout.h"
#include "diag/wait.h"
#include "memory/audit.h"
#include "memory/bounce.h"
#include "memory/host_heap.h"
#include "memory/image.h"
#include "memory/memfd.h"
#include "memory/statics.h"
#include "rma/context.h"
#include "rma/transports.h"
#include "runtime/finalize_hook.h"
#include "runtime/paths.h"
#include "shm/copy.h"
#include "team/heap_limit.h"
#include "team/rendezvous.h"
#include "team/sync.h"
#include "util/leaks.h"
#include "util/topology.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/*
 * PMIx leaks about 150 KiB each time that it is finalized and started again, so a program that
 * keeps restarting leaves the launcher only at its exit.
 */
enum { MOST_LAUNCHER_RECONNECTS = 16 };

static hy_boot_t boot;
static bool has_spanned_nodes;
static uint64_t stops;
static void (*leave_launcher)(const char *call); /* NULL unless that is still to do. */
static hy_status_table_t *own_table;             /* NULL where oshrun's serves. */

bool hy_job_take_settings(hy_reason_t *why)
{
    const bool are_well_formed = hy_settings_read(why) && hy_copy_tables_read(why);

    if (!hy_copy_select((hy_simd_t)hy_settings.simd, hy_settings.streaming_size))
        return hy_fail(why,
                       "this processor lacks the instructions that HALYARD_SIMD names; unset it");
    return are_well_formed;
}

static void apply_settings(const char *call)
{
    hy_reason_t why;

    if (!hy_job_take_settings(&why))
        hy_fatal(call, "%s", why.text);
    if (boot.pe != 0)
        return;
    if (!hy_job_has_run())
        hy_settings_warn_of_unknown(call);
    if (hy_settings.version || hy_settings.info)
        printf("%s (OpenSHMEM %d.%d)\n", PACKAGE_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
    if (hy_settings.info)
        hy_settings_describe(stdout);
}

static void gather_processors(const char *call)
{
    struct {
        cpu_set_t processors;
        long cache;
    } mine, *peers = hy_allocate(call, (size_t)hy_host.size, sizeof mine);
    cpu_set_t all;

    /* This fails only on a machine with more processors than the set holds. */
    if (sched_getaffinity(0, sizeof mine.processors, &mine.processors) != 0)
        memset(&mine.processors, 0xff, sizeof mine.processors);
    mine.cache = hy_last_cache_of(&mine.processors);
    hy_ring_allgather(call, &mine, peers, sizeof mine);

    hy_job.processors = hy_allocate(call, (size_t)hy_host.size, sizeof *hy_job.processors);
    hy_job.caches = hy_allocate(call, (size_t)hy_host.size, sizeof *hy_job.caches);
    CPU_ZERO(&all);
    for (int rank = 0; rank < hy_host.size; rank++) {
        hy_job.processors[rank] = peers[rank].processors;
        hy_job.caches[rank] = (int)peers[rank].cache;
        CPU_OR(&all, &all, &peers[rank].processors);
    }
    hy_wait_configure(hy_host.size, CPU_COUNT(&all));
    free(peers);
}

static bool all_have_launchers_table(const char *call)
{
    const bool has_it = hy_status_launchers_table_suits(boot.pe, boot.npes);
    bool *answers = hy_allocate(call, (size_t)hy_host.size, sizeof has_it);

    hy_ring_allgather(call, &has_it, answers, sizeof has_it);

    const bool all_have_it = !memchr(answers, false, (size_t)hy_host.size);
    free(answers);
    return all_have_it;
}

static void open_own_table(const char *call)
{
    own_table = hy_memfd_map_common(call, hy_status_table_bytes(hy_host.size));
    hy_pe_status_init(&own_table->pes[hy_host.rank], boot.pe, getpid());
    hy_status_share(own_table, hy_host.size, hy_host.rank);
}

static void connect_host(const char *call)
{
    const size_t most = hy_settings.pes_per_node;

    hy_placement_find(call, boot.pe, boot.npes, boot.hosts, most > 0 ? most : SIZE_MAX);
    hy_ring_connect(call, &boot);
    if (!all_have_launchers_table(call))
        open_own_table(call);
    hy_global_exit_enable(call, boot.npes > 1, own_table != NULL);
    hy_abort_set_shares_with_pe_0(hy_host_rank(0) == 0);
}

static void open_statics(const char *call)
{
    static const char *const modes[] = {[HY_STATICS_MAPPED] = "mapped",
                                        [HY_STATICS_BY_REQUEST] = "served by requests",
                                        [HY_STATICS_DIFFER] = "not symmetric"};
    const hy_image_t *image = hy_image_capture();
    const bool can_map = hy_sync_agree(call, &hy_world, hy_statics_reserve(), NULL);
    const hy_statics_t mode = !hy_sync_is_same(call, &hy_world, image->bytes) ? HY_STATICS_DIFFER
                              : can_map                                       ? HY_STATICS_MAPPED
                                        : HY_STATICS_BY_REQUEST;

    hy_statics_open(call, mode, hy_sync_is_same(call, &hy_world, image->constant_bytes));
    if (mode == HY_STATICS_BY_REQUEST)
        hy_transports_serve_node(call);
    if (hy_settings.debug)
        hy_warn(call,
                "%d PEs, %d of them on this node; host heap of up to %zu bytes; static data %s",
                boot.npes, hy_node.size, hy_heaps[SHMEMX_SPACE_HOST].shape.capacity, modes[mode]);
}

bool hy_job_has_group(const char *call, const shmemx_init_attr_t *attr)
{
    return hy_boot_is_same_group(call, attr, &boot);
}

bool hy_job_start(const char *call, const shmemx_init_attr_t *attr)
{
    hy_leaks_ignore(true);
    hy_status_begin_init(hy_error_pe());
    hy_deadlock_prepare();
    hy_boot_claim_rank(call);
    if (!attr) {
        boot = hy_boot_start(call);
    } else if (!hy_boot_start_from_attr(call, attr, &boot)) {
        hy_status_set_phase(hy_job_has_run() ? HY_PHASE_FINALIZED : HY_PHASE_ABSENT);
        hy_leaks_ignore(false);
        return false;
    }
    if (boot.stop && !boot.is_from_attr)
        leave_launcher = boot.stop;
    apply_settings(call);
    hy_timeout_start(call, boot.hosts != NULL);
    connect_host(call);
    gather_processors(call);
    if (hy_node.size < boot.npes) {
        hy_transports_connect(call, &boot);
        hy_job.spans_nodes = has_spanned_nodes = true;
    }
    hy_leaks_ignore(false);

    /* Here all PEs of a node take the same internal blocks, so the offsets need no exchange. */
    hy_host_heap_open(call, SHMEMX_SPACE_HOST, &hy_host_backing, hy_settings.symmetric_size);
    hy_transports_open(call);
    hy_job.pe = boot.pe;
    hy_job.npes = boot.npes;
    if (hy_settings.debug)
        hy_explain_placement(call);
    hy_teams_start(call);
    hy_rendezvous_start(call);
    hy_contexts_start(call);
    hy_heap_limit_to_smallest(call, SHMEMX_SPACE_HOST);
    open_statics(call);
    return true;
}

void hy_job_finish_start(const char *call)
{
    hy_deadlock_job_t job = {.pe = hy_job.pe, .world_tag = hy_world.wait_group.tag};

    hy_sync(call, &hy_world, hy_signature(HY_SYNC_START, 0, hy_settings.check));
    hy_warn_of_slow_path(call);
    if (!hy_boot_is_launched() && hy_host.size > 1)
        job.has_lost_neighbour = hy_ring_has_lost_previous;
    hy_transports_describe(&job);
    hy_deadlock_start(&job);
    hy_terminate_hooks.leave_launcher = boot.leave;
    hy_status_set_phase(HY_PHASE_RUNNING);
    hy_timeout_align();
}

static void quiet_and_sync(const char *call, hy_phase_t phase, bool is_profiled)
{
    hy_quiet(call, SHMEM_CTX_DEFAULT);
    hy_transports_drain(call);
    hy_status_set_phase(phase);
    hy_sync(call, &hy_world, hy_signature(HY_SYNC_FINALIZE, 0, is_profiled));
}

void hy_job_final_barrier(const char *call, bool is_unannounced,
                          void (*after_barrier)(const char *call))
{
    const bool is_profiled = &halyard_profiler_at_finalize && halyard_profiler_at_finalize;

    hy_abort_poll();
    quiet_and_sync(call, is_unannounced ? HY_PHASE_EXITING : HY_PHASE_FINALIZING, is_profiled);
    hy_terminate_hooks.leave_launcher = NULL;
    hy_deadlock_stop();
    after_barrier(call);
    if (is_profiled) {
        halyard_profiler_at_finalize();
        quiet_and_sync(call, HY_PHASE_FINALIZING, is_profiled);
    }
    hy_status_set_phase(HY_PHASE_FINALIZED);
    if (hy_settings.check && hy_job.pe == 0)
        hy_audit_warn_of_leaks(call);
    hy_transports_disconnect(call);
    hy_job.spans_nodes = false;
}

void hy_job_abandon(const char *call)
{
    hy_transports_abandon(call);
}

void hy_job_leave_launcher(const char *call)
{
    hy_leaks_ignore(true);
    if (leave_launcher)
        leave_launcher(call);
    leave_launcher = NULL;
    hy_leaks_ignore(false);
}

void hy_job_stop(const char *call)
{
    hy_transports_close(call);
    hy_statics_close(call);
    hy_contexts_stop();
    hy_teams_stop();
    hy_abort_set_shares_with_pe_0(false);
    hy_timeout_stop(call);
    hy_global_exit_disable(call);
    hy_status_share(NULL, 0, 0);
    hy_status_set_phase(HY_PHASE_FINALIZED);
    if (own_table)
        hy_unreserve(call, (char *)own_table, hy_status_table_bytes(hy_host.size));
    own_table = NULL;
    hy_audit_clear();
    hy_bounce_forget_all();
    hy_host_heap_close(call, SHMEMX_SPACE_HOST);
    hy_job_clear();
    hy_placement_clear();
    if (boot.is_from_attr)
        boot.stop(call);

    /* Across nodes another init needs a fence, which can hang once PEs have left the launcher. */
    if (!has_spanned_nodes && stops++ < MOST_LAUNCHER_RECONNECTS)
        hy_job_leave_launcher(call);
}
