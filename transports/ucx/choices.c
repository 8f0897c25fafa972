#include "ucx/choices.h"

#include "util/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Older releases take memory from cuMemMap for host memory, or fail to pack its rkey. */
enum { OLDEST_MINOR_FOR_GPUS = 18 };

const hy_port_t *hy_choose_port(const hy_port_t *ports, int nports, bool are_listed, int pe,
                                int npes, const cpu_set_t *of_pe)
{
    const hy_port_t *fastest[HY_MOST_DEVICES];
    cpu_set_t near_port[HY_MOST_DEVICES];
    bool takes_ethernet = are_listed;
    int count = 0;

    for (int i = 0; i < nports; i++)
        takes_ethernet &= !*ports[i].subnet;
    for (const hy_port_t *port = ports; port < ports + nports && count < HY_MOST_DEVICES; port++) {
        if ((!*port->subnet && !takes_ethernet) || (count > 0 && port->rate < fastest[0]->rate))
            continue;
        if (count > 0 && port->rate > fastest[0]->rate)
            count = 0;
        near_port[count] = port->processors;
        fastest[count++] = port;
    }
    for (int i = 1; i < count; i++)
        if (strcmp(fastest[i]->subnet, fastest[0]->subnet) != 0)
            return NULL;
    return count > 0 && nports > 1 ? fastest[hy_choose_device(pe, npes, of_pe, count, near_port)]
                                   : NULL;
}

/* A lane is "lane[1]:  3:rc_mlx5/mlx5_0:1.0 md[2] -> md[4]/ib/sysdev[1] rma_bw#0", and more. */
hy_nics_t hy_nics_of_lanes(const char *lanes)
{
    hy_nics_t nics = HY_NICS_NONE;
    long first_local = -1, first_remote = -1;

    for (const char *lane = lanes; (lane = strstr(lane, "lane[")); lane++) {
        char line[256];

        snprintf(line, sizeof line, "%.*s", (int)strcspn(lane, "\n"), lane);

        const char *from = strstr(line, " md["), *to = strstr(line, "-> md[");
        if (!from || !to || strstr(line, ":tcp/"))
            continue;
        nics = HY_NICS_ONE;
        if (!strstr(to, " rma"))
            continue;

        const long local = strtol(strchr(from, '[') + 1, NULL, 10),
                   remote = strtol(strchr(to, '[') + 1, NULL, 10);
        if (first_local >= 0 && (local != first_local || remote != first_remote))
            return HY_NICS_SEVERAL;
        first_local = local;
        first_remote = remote;
    }
    return nics;
}

static const char *obstacle_of(const hy_gpu_network_facts_t *facts)
{
    if (facts->ucx_minor < OLDEST_MINOR_FOR_GPUS)
        return "UCX before 1.18 cannot register the GPU heap; install a newer UCX";
    if (!facts->ucx_has_cuda)
        return "this UCX has no CUDA support; install one that has";
    if (facts->has_nic && !facts->are_writes_ordered && !facts->can_flush_writes)
        return "the GPU can neither order nor flush a NIC's writes; update its driver";
    /* This comes last, because it is not probed if there is another obstacle. */
    if (facts->setting == HY_GPU_NETWORK_AUTO && !facts->nic_registers_gpu)
        return "the NIC cannot register GPU memory; load the nvidia-peermem module, or use a "
               "driver with dma-buf";
    return NULL;
}

/* With no NIC, UCX would copy in the program's CUDA context, which a waiting kernel can block. */
hy_gpu_network_choice_t hy_choose_gpu_network(const hy_gpu_network_facts_t *facts)
{
    const char *obstacle = obstacle_of(facts);

    if (facts->setting == HY_GPU_NETWORK_STAGED)
        return (hy_gpu_network_choice_t){.why = "HALYARD_GPU_NETWORK says so"};
    if (facts->setting == HY_GPU_NETWORK_AUTO && !facts->has_nic)
        return (hy_gpu_network_choice_t){.why = "UCX uses no RDMA device"};
    if (obstacle)
        return (hy_gpu_network_choice_t){.is_slow = true, .why = obstacle};
    return (hy_gpu_network_choice_t){.is_direct = true,
                                     .why = facts->setting == HY_GPU_NETWORK_AUTO
                                                ? "the NIC has GPUDirect RDMA"
                                                : "HALYARD_GPU_NETWORK says so"};
}
