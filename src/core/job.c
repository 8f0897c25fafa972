#include "core/job.h"

#include "boot/node.h"
#include "core/context.h"
#include "core/route.h"
#include "memory/host_heap.h"
#include "memory/statics.h"
#include "shm/copy.h"
#include "shm/shm.h"
#include "util/ending.h"
#include "util/leaks.h"
#include "util/topology.h"
#include "util/wait.h"

#include <stdlib.h>
#include <string.h>

hy_job_t hy_job;

static hy_boot_t boot;
static bool has_run;

void hy_job_reject_call(const char *call)
{
    hy_fatal(call, has_run ? "called after shmem_finalize; move the call before it"
                           : "called before shmem_init; call that first");
}

static void apply_settings(const char *call)
{
    hy_settings_read(call);
    if (!hy_copy_select((hy_simd_t)hy_settings.simd, hy_settings.streaming_size))
        hy_fatal(call, "this processor lacks the instructions that HALYARD_SIMD names; unset it");
    if (boot.pe != 0)
        return;
    if (hy_settings.version || hy_settings.info)
        printf("%s (OpenSHMEM %d.%d)\n", PACKAGE_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
    if (hy_settings.info)
        hy_settings_describe(stdout);
}

static void survey_processors(const char *call)
{
    struct {
        cpu_set_t processors;
        long cache;
    } mine, *cards = hy_allocate(call, (size_t)boot.npes, sizeof mine);
    cpu_set_t all;

    /* This fails only on a machine with more processors than the set holds. */
    if (sched_getaffinity(0, sizeof mine.processors, &mine.processors) != 0)
        memset(&mine.processors, 0xff, sizeof mine.processors);
    mine.cache = hy_last_cache_of(&mine.processors);
    hy_node_allgather(call, &mine, cards, sizeof mine);

    hy_job.processors = hy_allocate(call, (size_t)boot.npes, sizeof *hy_job.processors);
    hy_job.caches = hy_allocate(call, (size_t)boot.npes, sizeof *hy_job.caches);
    CPU_ZERO(&all);
    for (int pe = 0; pe < boot.npes; pe++) {
        hy_job.processors[pe] = cards[pe].processors;
        hy_job.caches[pe] = (int)cards[pe].cache;
        CPU_OR(&all, &all, &cards[pe].processors);
    }
    hy_wait_configure(CPU_COUNT(&all) < boot.npes);
    free(cards);
}

/* While they start, all PEs take the same internal blocks, so the offsets need no exchange. */
static void open_host_heap(const char *call)
{
    hy_host_heap_open(call, SHMEMX_SPACE_HOST, &hy_host_backing, hy_settings.symmetric_size,
                      boot.pe, boot.npes);
    hy_ending_share(
        (void *)hy_place_at(hy_heap_take_internal(call, SHMEMX_SPACE_HOST, sizeof(uint32_t)), 0));
}

static void open_statics(const char *call)
{
    static const char *const modes[] = {[HY_STATICS_MAPPED] = "mapped",
                                        [HY_STATICS_BY_REQUEST] = "served by requests",
                                        [HY_STATICS_DIFFER] = "not symmetric"};
    const hy_statics_t mode = hy_statics_open(call, boot.npes);

    if (mode == HY_STATICS_BY_REQUEST) {
        hy_mailbox_start(call, hy_heap_take_internal(call, SHMEMX_SPACE_HOST, hy_mailbox_bytes()),
                         boot.pe);
        for (int segment = HY_SEGMENT_STATIC; segment < HY_SEGMENT_CONSTANT; segment++)
            hy_route_unmapped(segment, &hy_mailbox_transport);
    }
    if (hy_settings.debug)
        hy_warn(call,
                "%d PEs; this one on %d processors; host heap of up to %zu bytes; static data %s",
                boot.npes, CPU_COUNT(&hy_job.processors[boot.pe]),
                hy_heaps[SHMEMX_SPACE_HOST].shape.capacity, modes[mode]);
}

void hy_job_start(const char *call, const shmemx_init_attr_t *attr)
{
    hy_leaks_excuse(true);
    boot = attr ? hy_boot_start_given(call, attr) : hy_boot_start(call);
    if (boot.npes_on_node != boot.npes)
        hy_fatal(call,
                 "the job spans several nodes, which this release cannot do; put all %d PEs on one",
                 boot.npes);
    apply_settings(call);
    hy_node_connect(call, &boot);
    hy_leaks_excuse(false);
    survey_processors(call);
    open_host_heap(call);

    hy_job.pe = boot.pe;
    hy_job.npes = boot.npes;
    hy_teams_start(call);
    hy_contexts_start(call);
    open_statics(call);
    has_run = true;
}

void hy_job_sign_off(const char *call)
{
    hy_leaks_excuse(true);
    if (boot.stop)
        boot.stop(call);
    hy_leaks_excuse(false);
}

void hy_job_stop(const char *call)
{
    hy_mailbox_stop(call);
    hy_statics_close(call);
    hy_contexts_stop();
    hy_teams_stop();
    hy_ending_share(NULL);
    hy_host_heap_close(call, SHMEMX_SPACE_HOST);
    free(hy_job.processors);
    free(hy_job.caches);
    hy_job = (hy_job_t){0};
    hy_job_sign_off(call);
}
