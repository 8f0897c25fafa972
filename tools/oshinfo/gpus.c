#include "gpus.h"

#include "cuda/driver.h"
#include "row.h"
#include "util/topology.h"

#include <stdio.h>
#include <string.h>

static void print_targets(void)
{
    char targets[sizeof HY_GENCODE + 1] = "";
    size_t used = 0;

    for (const char *code = HY_GENCODE; (code = strstr(code, ",code=")); code++) {
        const char *name = code + strlen(",code=");

        used += (size_t)snprintf(targets + used, sizeof targets - used, " %.*s",
                                 (int)strcspn(name, " "), name);
    }
    print_row("Built with", "CUDA %d.%d, for%s", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10,
              targets);
}

static bool print_peers(int gpu, int ngpus, hy_reason_t *why)
{
    for (int other = 0; other < ngpus; other++) {
        bool is_reachable = false, has_atomics = false;

        if (other == gpu)
            continue;
        if (!hy_cuda_query_p2p(other, &is_reachable, &has_atomics, why))
            return false;
        print_row("", "to GPU %d: %s", other,
                  !is_reachable ? "no peer access"
                  : has_atomics ? "peer access, with atomics"
                                : "peer access, without atomics");
    }
    return true;
}

static bool print_gpu(int gpu, int ngpus, hy_reason_t *why)
{
    const char *action = "examine a GPU";
    char label[24], name[128], bus_id[32];
    cpu_set_t local_processors;
    size_t memory;

    if (!hy_cuda_try(why, action, hy_cuda.cuDeviceGet(&hy_cuda_device, gpu)) ||
        !hy_cuda_try(why, action, hy_cuda.cuDeviceGetName(name, sizeof name, hy_cuda_device)) ||
        !hy_cuda_try(why, action, hy_cuda.cuDeviceTotalMem(&memory, hy_cuda_device)) ||
        !hy_cuda_try(why, action,
                     hy_cuda.cuDeviceGetPCIBusId(bus_id, sizeof bus_id, hy_cuda_device)))
        return false;
    hy_processors_near(bus_id, &local_processors);
    snprintf(label, sizeof label, "GPU %d", gpu);
    print_row(label, "%s, sm_%d%d, %zu GiB, %d multiprocessors", name,
              hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
              hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR), memory / HY_GIB,
              hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    if (CPU_COUNT(&local_processors) == CPU_SETSIZE)
        print_row("", "at %s", bus_id);
    else
        print_row("", "at %s, near processors %s", bus_id,
                  hy_processors_list(&local_processors).text);
    return print_peers(gpu, ngpus, why);
}

void print_gpus(void)
{
    int version = 0, ngpus = 0;
    hy_reason_t why;

    print_targets();
    if (hy_cuda_load(&why) && hy_cuda.cuDriverGetVersion(&version) == CUDA_SUCCESS)
        print_row("Driver", "for CUDA %d.%d", version / 1000, version % 1000 / 10);

    bool is_ok = hy_cuda_start(&ngpus, &why);
    for (int gpu = 0; is_ok && gpu < ngpus; gpu++)
        is_ok = print_gpu(gpu, ngpus, &why);
    if (!is_ok)
        print_row("Found", "%s", why.text);
}
