#include "ucx/registration.h"

#include "ucx/network.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static hy_registration_t *newest[HY_REGION_COUNT];

static ucp_mem_h try_register(void *address, size_t bytes, ucs_memory_type_t type)
{
    const ucp_mem_map_params_t parameters = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                           UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                                                           UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
                                             .address = address,
                                             .length = bytes,
                                             .memory_type = type};
    ucp_mem_h memory;

    return hy_ucx.ucp_mem_map(hy_ucx_context, &parameters, &memory) == UCS_OK ? memory : NULL;
}

static void deregister(const char *call, ucp_mem_h memory)
{
    if (memory)
        hy_ucx_check(call, "deregister memory", hy_ucx.ucp_mem_unmap(hy_ucx_context, memory));
}

/* A NIC that pins an untouched page has to make it resident, which mincore shows. */
bool hy_registration_pins_pages(const char *call)
{
    const size_t bytes = hy_page_bytes();
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    unsigned char residence = 0;

    hy_check_system(call, "map a page", page == MAP_FAILED ? -1 : 0);

    ucp_mem_h memory = try_register(page, bytes, UCS_MEMORY_TYPE_HOST);
    const bool pins = !memory || mincore(page, bytes, &residence) != 0 || (residence & 1);
    deregister(call, memory);
    hy_check_system(call, "unmap a page", munmap(page, bytes));
    return pins;
}

/* The first registration sets a flag of the CUDA context, which waits for running kernels. */
bool hy_registration_try_gpu(const char *call, void *sample)
{
    ucp_mem_h memory = try_register(sample, sizeof(uint64_t), UCS_MEMORY_TYPE_CUDA);

    deregister(call, memory);
    return memory != NULL;
}

const hy_registration_t *hy_registration_get(const char *call, hy_sym_offset_t location)
{
    const hy_region_t *region = &hy_regions[location.region];
    const bool is_on_gpu = hy_sym_offset_is_on_gpu(location);
    hy_registration_t *registration = newest[location.region];

    if (registration && location.offset < registration->end) {
        while (location.offset < registration->begin)
            registration = registration->older;
        return registration;
    }

    hy_registration_t *growth = hy_allocate(call, 1, sizeof *growth);
    *growth = (hy_registration_t){registration, registration ? registration->end : 0,
                                  hy_region_size(region), NULL};
    if (!is_on_gpu || hy_network.gpu)
        growth->memory = try_register(region->base + growth->begin, growth->end - growth->begin,
                                      is_on_gpu ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_HOST);
    return newest[location.region] = growth;
}

void hy_registration_free(const char *call, int region)
{
    for (hy_registration_t *registration; (registration = newest[region]); free(registration)) {
        newest[region] = registration->older;
        deregister(call, registration->memory);
    }
}
