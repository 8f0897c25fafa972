#include "network.h"

#include "row.h"
#include "ucx/context.h"
#include "ucx/query.h"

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

    /* What depends on the GPU is found out only in a job. */
    hy_gpu_network_facts_t facts = hy_ucx_gpu_facts(TOOL);
    facts.nic_registers_gpu = facts.are_writes_ordered = true;

    const hy_gpu_network_choice_t choice = hy_choose_gpu_network(&facts);
    if (choice.is_direct)
        print_row("GPU memory", "through UCX, if the GPU allows; " HY_OSHTEST " tells");
    else
        print_row("GPU memory", "through pinned memory, because %s", choice.why);
    free(transports);
    hy_ucx.ucp_cleanup(hy_ucx_context);
}
