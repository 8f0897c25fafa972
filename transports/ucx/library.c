#include "ucx/library.h"

#include "ucx/rdma.h"
#include "util/dynamic.h"
#include "util/settings.h"

#include <string.h>

enum { OLDEST_MINOR = 13 };

#define ENTRY(name) HY_DYNAMIC_ENTRY(hy_ucx_library_t, name)

hy_ucx_library_t hy_ucx;
ucp_context_h hy_ucx_context;
ucp_worker_h hy_ucx_worker;
ucp_datatype_t hy_ucx_bytes_type;
hy_ucx_setup_t hy_ucx_setup;

bool hy_ucx_load(const char *call, hy_reason_t *why)
{
    static const hy_dynamic_entry_t entries[] = {HY_UCX_FUNCTIONS(ENTRY)};
    unsigned major = 0, minor = 0, patch = 0;
    hy_reason_t loader;

    if (!hy_dynamic_load(HY_UCX_LIBRARY, entries, HY_COUNT(entries), &hy_ucx, &loader))
        return hy_fail(
            why,
            "a job on several nodes needs UCX, but UCX cannot be loaded (%s); install UCX 1.%d or "
            "later (libucx0) on every node, or %s",
            loader.text, OLDEST_MINOR,
            strchr(HY_UCX_LIBRARY, '/') ? "configure Halyard again with its folder in --with-ucx"
                                        : "add its folder to LD_LIBRARY_PATH");
    hy_ucx.ucp_get_version(&major, &minor, &patch);
    if (major == 1 && minor < OLDEST_MINOR)
        return hy_fail(why, "UCX %u.%u is too old; install 1.%d or later", major, minor,
                       OLDEST_MINOR);
    if (hy_settings.debug)
        hy_warn(call, "UCX %u.%u.%u", major, minor, patch);
    return true;
}

bool hy_ucx_try(hy_reason_t *why, const char *action, ucs_status_t status)
{
    if (status == UCS_OK)
        return true;
    if (hy_rdma_pin_limit() != SIZE_MAX && hy_rdma_is_present())
        return hy_fail(
            why,
            "cannot %s: %s; UCX_LOG_LEVEL=warn shows UCX's own messages, and " HY_PIN_LIMIT_ADVICE,
            action, hy_ucx.ucs_status_string(status), hy_rdma_pin_limit() / HY_KIB);
    return hy_fail(
        why,
        "cannot %s: %s; check UCX_TLS and UCX_NET_DEVICES, and set UCX_LOG_LEVEL=warn for "
        "UCX's own messages",
        action, hy_ucx.ucs_status_string(status));
}

void hy_ucx_check(const char *call, const char *action, ucs_status_t status)
{
    hy_reason_t why;

    if (HY_UNLIKELY(!hy_ucx_try(&why, action, status)))
        hy_fatal(call, "%s", why.text);
}
