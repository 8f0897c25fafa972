#include "ucx/query.h"

#include "ucx/rdma.h"
#include "util/settings.h"
#include "util/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char *print_info(const char *call, ucp_ep_h endpoint)
{
    hy_text_t text;

    hy_text_open(call, &text);
    if (endpoint)
        hy_ucx.ucp_ep_print_info(endpoint, text.stream);
    else
        hy_ucx.ucp_context_print_info(hy_ucx_context, text.stream);
    return hy_text_close(call, &text);
}

/* Each has a line, as "tcp/eth0" or "0:tcp/eth0.0". */
char *hy_ucx_transports(const char *call, ucp_ep_h endpoint)
{
    char *text = print_info(call, endpoint), *rest = NULL;
    const size_t length = strlen(text);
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

hy_nics_t hy_ucx_nics_of(const char *call, ucp_ep_h endpoint)
{
    char *text = print_info(call, endpoint);
    const hy_nics_t nics = hy_nics_of_lanes(text);

    free(text);
    return nics == HY_NICS_ONE && hy_ucx_setup.has_several_rails ? HY_NICS_SEVERAL : nics;
}

/* A registration succeeds even if no NIC takes part in it. Only this printout tells. */
bool hy_ucx_nic_registers(const char *call, const char *memory_type)
{
    static const char label[] = "registered on:";
    char wanted[32];
    hy_text_t text;

    if (!hy_rdma_is_present())
        return false;
    snprintf(wanted, sizeof wanted, "8,%s", memory_type);
    hy_text_open(call, &text);
    hy_ucx.ucp_mem_print_info(wanted, hy_ucx_context, text.stream);

    char *printed = hy_text_close(call, &text);
    const char *domains = strstr(printed, label);
    const bool registers = domains && hy_rdma_names_device(domains + strlen(label));
    free(printed);
    return registers;
}

hy_gpu_network_facts_t hy_ucx_gpu_facts(const char *call)
{
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    unsigned major = 0, minor = 0, patch = 0;

    hy_ucx_check(call, "query UCX", hy_ucx.ucp_context_query(hy_ucx_context, &attributes));
    hy_ucx.ucp_get_version(&major, &minor, &patch);
    return (hy_gpu_network_facts_t){.setting = hy_settings.gpu_network,
                                    .ucx_minor = major > 1 ? UINT_MAX : minor,
                                    .ucx_has_cuda =
                                        attributes.memory_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA),
                                    .has_nic = hy_ucx_nic_registers(call, "host")};
}
