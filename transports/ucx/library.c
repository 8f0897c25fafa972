#include "ucx/library.h"

#include "util/dynamic.h"
#include "util/environment.h"
#include "util/settings.h"
#include "util/thread.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OLDEST_MINOR = 13 };

#define ENTRY(name) HY_DYNAMIC_ENTRY(hy_ucx_library_t, name)

hy_ucx_library_t hy_ucx;
ucp_context_h hy_ucx_context;
ucp_worker_h hy_ucx_worker;
ucp_datatype_t hy_ucx_bytes_type;

enum { FDS_TO_START = 11 };

static bool has_rdma_device(void)
{
    return access("/dev/infiniband", F_OK) == 0;
}

static bool load(const char *call, hy_reason_t *why)
{
    static const hy_dynamic_entry_t entries[] = {HY_UCX_FUNCTIONS(ENTRY)};
    unsigned major = 0, minor = 0, patch = 0;
    hy_reason_t loader;

    if (!hy_dynamic_load(HY_UCX_LIBRARY, entries, HY_COUNT(entries), &hy_ucx, &loader))
        return hy_fail(
            why,
            "a job on several nodes needs UCX, but UCX cannot be loaded (%s); install UCX 1.%d or "
            "later (libucx0) on every node, or add its folder to LD_LIBRARY_PATH",
            loader.text, OLDEST_MINOR);
    hy_ucx.ucp_get_version(&major, &minor, &patch);
    if (major == 1 && minor < OLDEST_MINOR)
        return hy_fail(why, "UCX %u.%u is too old; install 1.%d or later", major, minor,
                       OLDEST_MINOR);
    if (hy_settings.debug)
        hy_warn(call, "UCX %u.%u.%u", major, minor, patch);
    return true;
}

static bool succeeds(hy_reason_t *why, const char *action, ucs_status_t status)
{
    return status == UCS_OK ||
           hy_fail(
               why,
               "cannot %s: %s; check UCX_TLS and UCX_NET_DEVICES, and set UCX_LOG_LEVEL=warn for "
               "UCX's own messages",
               action, hy_ucx.ucs_status_string(status));
}

void hy_ucx_check(const char *call, const char *action, ucs_status_t status)
{
    hy_reason_t why;

    if (HY_UNLIKELY(!succeeds(&why, action, status)))
        hy_fatal(call, "%s", why.text);
}

static void *start_packing(void *unused, const void *bytes, size_t count)
{
    (void)unused, (void)count;
    return (void *)bytes;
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

static void finish_packing(void *state)
{
    (void)state;
}

static bool make_worker(hy_reason_t *why)
{
    const ucp_worker_params_t one_at_a_time = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                               .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    const ucp_generic_dt_ops_t packing = {.start_pack = start_packing,
                                          .packed_size = packed_size,
                                          .pack = pack,
                                          .finish = finish_packing};

    return succeeds(why, "start a UCX worker (see ulimit -n)",
                    hy_ucx.ucp_worker_create(hy_ucx_context, &one_at_a_time, &hy_ucx_worker)) &&
           succeeds(why, "describe messages to UCX",
                    hy_ucx.ucp_dt_create_generic(&packing, NULL, &hy_ucx_bytes_type));
}

static bool start(const char *call, int npes, bool is_on_one_host, bool needs_worker,
                  hy_reason_t *why)
{
    /* UCX reads these while it loads or starts. The user's own values stand. */
    const char *const defaults[] = {
        /* Hooking munmap takes up to half a second, and serves only to cache registrations. */
        has_rdma_device() ? NULL : "UCX_MEM_EVENTS=n",
        /* Signal handlers belong to the program. */
        "UCX_ERROR_SIGNALS=",
        "UCX_DEBUG_SIGNO=0",
        /* Otherwise every PE would report the same lost peer, on standard output. */
        hy_settings.debug ? NULL : "UCX_LOG_LEVEL=fatal",
        /* Halyard has its own shared memory transport, and UCX's can leave files behind. */
        "UCX_TLS=^sm",
        /* Over TCP, each segment of a put costs a system call. UCX receives in this size too. */
        "UCX_TCP_TX_SEG_SIZE=64K",
        /* A blocking connect over a dead link would stop the thread that detects the timeout. */
        "UCX_TCP_CONN_NB=y",
        is_on_one_host ? "UCX_NET_DEVICES=lo" : NULL,
    };
    const ucp_params_t wanted = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
        .features = UCP_FEATURE_RMA | UCP_FEATURE_AM | UCP_FEATURE_TAG | UCP_FEATURE_WAKEUP,
        .estimated_num_eps = (size_t)npes};
    /* UCX starts a thread of its own, which must not receive the program's signals. */
    const sigset_t signals = hy_signals_block(call);

    hy_check_system(call, "set the environment",
                    hy_environment_push_defaults(defaults, HY_COUNT(defaults)));
    hy_check_descriptors(call, "UCX", FDS_TO_START);

    const bool has_started = load(call, why) &&
                             succeeds(why, "start UCX",
                                      hy_ucx.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &wanted,
                                                              NULL, &hy_ucx_context)) &&
                             (!needs_worker || make_worker(why));
    hy_check_system(call, "set the environment", hy_environment_pop_defaults());
    hy_signals_restore(call, &signals);
    return has_started;
}

void hy_ucx_open(const char *call, int npes, bool is_on_one_host)
{
    hy_reason_t why;

    if (!start(call, npes, is_on_one_host, true, &why))
        hy_fatal(call, "%s", why.text);
}

bool hy_ucx_open_context(const char *call, hy_reason_t *why)
{
    return start(call, 1, false, false, why);
}

void hy_ucx_close(void)
{
    hy_ucx.ucp_worker_destroy(hy_ucx_worker);
    hy_ucx.ucp_dt_destroy(hy_ucx_bytes_type);
    hy_ucx.ucp_cleanup(hy_ucx_context);
    hy_ucx_worker = NULL;
    hy_ucx_context = NULL;
}

/* With no RDMA, UCX copies in the program's CUDA context, which a waiting kernel can block. */
bool hy_ucx_takes_gpu_memory(const char *call)
{
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};

    hy_ucx_check(call, "query UCX", hy_ucx.ucp_context_query(hy_ucx_context, &attributes));
    return (attributes.memory_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA)) &&
           (hy_settings.gpu_network == HY_GPU_NETWORK_AUTO
                ? has_rdma_device()
                : hy_settings.gpu_network == HY_GPU_NETWORK_UCX);
}

/* UCX 1.13 can only print its transports: one to a line, as "tcp/eth0" or "0:tcp/eth0.0". */
char *hy_ucx_transports(const char *call, ucp_ep_h endpoint)
{
    char *text = NULL, *rest = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);

    hy_check_system(call, "list UCX's transports", stream ? 0 : -1);
    if (endpoint)
        hy_ucx.ucp_ep_print_info(endpoint, stream);
    else
        hy_ucx.ucp_context_print_info(hy_ucx_context, stream);
    hy_check_system(call, "list UCX's transports", fclose(stream));

    char *list = hy_allocate(call, length + 1, 1);
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *name = strchr(line, '/');
        const size_t used = strlen(list);

        if (!name || !strstr(line, endpoint ? "lane[" : " resource "))
            continue;
        while (name > line && !strchr(" :", name[-1]))
            name--;
        snprintf(list + used, length + 1 - used, "%s%.*s", used ? ", " : "",
                 (int)strcspn(name, " "), name);
    }
    free(text);
    return list;
}
