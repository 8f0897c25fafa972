#include "network.h"

#include "row.h"
#include "ucx/library.h"

#include <stdlib.h>

void print_network(void)
{
    unsigned major = 0, minor = 0, patch = 0;
    hy_reason_t why;

    print_row("Built with", "UCX %d.%d", UCP_API_MAJOR, UCP_API_MINOR);
    if (!hy_ucx_open_context(TOOL, &why)) {
        print_row("Transports", "none: %s", why.text);
        return;
    }

    char *transports = hy_ucx_transports(TOOL, NULL);
    hy_ucx.ucp_get_version(&major, &minor, &patch);
    print_row("Found", "UCX %u.%u.%u", major, minor, patch);
    print_row("Transports", "%s", transports);
    print_row("GPU memory", "%s",
              hy_ucx_takes_gpu_memory(TOOL) ? "through UCX" : "through pinned memory");
    free(transports);
    hy_ucx.ucp_cleanup(hy_ucx_context);
}
