#include "ucx/network.h"

#include "diag/wait_record.h"
#include "util/settings.h"
#include "util/thread.h"

hy_network_t hy_network;
hy_network_sync_t hy_network_sync = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* Whether the holder of the lock has to call hy_network.gpu->leave. */
static bool is_in_gpu;

void hy_network_init(const char *call, const hy_boot_t *boot)
{
    hy_network = (hy_network_t){
        .boot = *boot, .by_pe = hy_allocate(call, (size_t)boot->npes, sizeof(hy_peer_t *))};
    STAILQ_INIT(&hy_network.scheduled);
    TAILQ_INIT(&hy_network.serving);
}

static void enter_gpu(void)
{
    is_in_gpu = hy_network.gpu && hy_network.gpu->enter();
}

bool hy_network_try_lock(const char *call)
{
    if (!hy_try_lock(call, &hy_network_sync.mutex))
        return false;
    enter_gpu();
    return true;
}

void hy_network_lock(const char *call)
{
    if (HY_LIKELY(hy_network_try_lock(call)))
        return;
    hy_lock_as_contender(call, &hy_network_sync.mutex, &hy_network_sync.contenders);
    enter_gpu();
}

void hy_network_unlock(const char *call)
{
    if (is_in_gpu)
        hy_network.gpu->leave(call);
    hy_unlock(call, &hy_network_sync.mutex);
}

void hy_network_flush_gpu_writes(void)
{
    if (is_in_gpu && hy_network.gpu && hy_network.gpu->flush_writes)
        hy_network.gpu->flush_writes(HY_NETWORK);
}

bool hy_network_shares_gpu_with(const hy_peer_t *peer)
{
    return hy_network.gpu &&
           (peer->nics != HY_NICS_NONE || hy_settings.gpu_network == HY_GPU_NETWORK_UCX);
}

void hy_network_wake_thread(const char *call)
{
    if (hy_network_sync.is_thread_asleep)
        hy_ucx_check(call, "wake the progress thread", hy_ucx.ucp_worker_signal(hy_ucx_worker));
    hy_network_sync.is_thread_asleep = false;
}

void hy_network_unlock_and_wake(const char *call)
{
    if (hy_network.needs_progress)
        hy_network_wake_thread(call);
    hy_network.needs_progress = false;
    hy_network_unlock(call);
}

void hy_network_record_wait(const char *call, const hy_wait_t *wait,
                            const hy_wait_group_t *wait_group)
{
    if (wait_group)
        hy_record_collective_wait(wait, call, wait_group, -1);
    else
        hy_record_wait(wait, HY_WAIT_TRAFFIC, call, "the network");
}

void hy_network_wait_step(const char *call, hy_wait_t *wait)
{
    hy_network_unlock(call);
    if (hy_wait_step(wait))
        hy_network_record_wait(call, wait, NULL);
    hy_network_lock(call);
}
