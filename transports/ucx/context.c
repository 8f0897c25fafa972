#include "ucx/context.h"

#include "ucx/config.h"
#include "ucx/rdma.h"
#include "util/environment.h"
#include "util/settings.h"
#include "util/thread.h"

#include <stdlib.h>
#include <string.h>

enum { FDS_TO_START = 11 };

static void *start_packing(void *unused, const void *bytes, size_t count)
{
    (void)unused, (void)count;
    return (void *)bytes;
}

static void *start_unpacking(void *unused, void *bytes, size_t count)
{
    return start_packing(unused, bytes, count);
}

static size_t packed_size(void *state)
{
    return ((const hy_ucx_bytes_t *)state)->bytes;
}

static size_t pack(void *state, size_t offset, void *dest, size_t capacity)
{
    const hy_ucx_bytes_t *all = state;
    const size_t bytes = hy_min(all->bytes - offset, capacity);

    memcpy(dest, all->data + offset, bytes);
    return bytes;
}

static ucs_status_t unpack(void *state, size_t offset, const void *source, size_t bytes)
{
    memcpy(((const hy_ucx_bytes_t *)state)->data + offset, source, bytes);
    return UCS_OK;
}

static void finish_packing(void *state)
{
    (void)state;
}

static bool make_worker(hy_reason_t *why)
{
    const ucp_worker_params_t one_at_a_time = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                               .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    const ucp_generic_dt_ops_t packing = {.start_pack = start_packing,
                                          .start_unpack = start_unpacking,
                                          .packed_size = packed_size,
                                          .pack = pack,
                                          .unpack = unpack,
                                          .finish = finish_packing};

    return hy_ucx_try(why, "start a UCX worker (see ulimit -n)",
                      hy_ucx.ucp_worker_create(hy_ucx_context, &one_at_a_time, &hy_ucx_worker)) &&
           hy_ucx_try(why, "describe messages to UCX",
                      hy_ucx.ucp_dt_create_generic(&packing, NULL, &hy_ucx_bytes_type));
}

static bool make_context(const char *call, hy_ucx_use_t use, hy_reason_t *why)
{
    const ucp_params_t wanted = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
        .features = UCP_FEATURE_RMA | UCP_FEATURE_AM | UCP_FEATURE_TAG | UCP_FEATURE_WAKEUP,
        .estimated_num_eps = hy_max((size_t)use.npes, 1)};
    ucp_config_t *config;

    if (!hy_ucx_try(why, "read UCX's settings", hy_ucx.ucp_config_read(NULL, NULL, &config)))
        return false;

    const bool is_made = hy_ucx_configure(call, config, use, why) &&
                         hy_ucx_try(why, "start UCX",
                                    hy_ucx.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &wanted,
                                                            config, &hy_ucx_context));
    hy_ucx.ucp_config_release(config);
    return is_made;
}

/* Registrations that UCX keeps for later must not take the memory that its own buffers need. */
static const char *cache_size_default(void)
{
    static char entry[64];
    hy_port_t ports[HY_MOST_DEVICES];

    if (hy_rdma_pin_limit() == SIZE_MAX)
        return NULL;
    snprintf(entry, sizeof entry, "UCX_RCACHE_MAX_SIZE=%zu",
             hy_rdma_pin_limit() / 2 / hy_max((size_t)hy_rdma_list_ports(ports), 1));
    return entry;
}

static bool start(const char *call, hy_ucx_use_t use, hy_reason_t *why)
{
    /* UCX reads these while it loads or starts. The user's own values stand. */
    const char *const defaults[] = {
        /* Hooking munmap takes up to half a second, and serves only to cache registrations. */
        hy_rdma_is_present() ? cache_size_default() : "UCX_MEM_EVENTS=n",
        /* Signal handlers belong to the program. */
        "UCX_ERROR_SIGNALS=",
        "UCX_DEBUG_SIGNO=0",
        /* Otherwise every PE would report the same lost peer, on standard output. */
        hy_settings.debug ? NULL : "UCX_LOG_LEVEL=fatal",
        /* Over TCP, each segment of a message costs a system call. */
        getenv("UCX_TCP_RX_SEG_SIZE") ? NULL : "UCX_TCP_TX_SEG_SIZE=256K",
        "UCX_TCP_RX_SEG_SIZE=256K",
        /* A blocking connect over a dead link would stop the thread that detects the timeout. */
        "UCX_TCP_CONN_NB=y",
        /* Otherwise a dma-buf covers only the cuMemCreate piece in which its range starts. */
        "UCX_CUDA_COPY_REG_WHOLE_ALLOC=off",
    };
    /* UCX starts a thread of its own, which must not receive the program's signals. */
    const sigset_t signals = hy_signals_block(call);

    hy_check_system(call, "set the environment",
                    hy_environment_push_defaults(defaults, HY_COUNT(defaults)));
    hy_check_descriptors(call, "UCX", FDS_TO_START);

    const bool has_started = hy_ucx_load(call, why) && make_context(call, use, why) &&
                             (use.npes == 0 || make_worker(why));
    hy_check_system(call, "set the environment", hy_environment_pop_defaults());
    hy_signals_restore(call, &signals);
    return has_started;
}

void hy_ucx_open(const char *call, hy_ucx_use_t use)
{
    hy_reason_t why;

    if (!start(call, use, &why))
        hy_fatal(call, "%s", why.text);
}

bool hy_ucx_open_context(const char *call, hy_reason_t *why)
{
    return start(call, (hy_ucx_use_t){0}, why);
}

void hy_ucx_close(void)
{
    hy_ucx.ucp_worker_destroy(hy_ucx_worker);
    hy_ucx.ucp_dt_destroy(hy_ucx_bytes_type);
    hy_ucx.ucp_cleanup(hy_ucx_context);
    hy_ucx_worker = NULL;
    hy_ucx_context = NULL;
}
