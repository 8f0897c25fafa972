#include "ucx/registration.h"

#include "ucx/network.h"
#include "ucx/rdma.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void *windows;
static bool is_pinning;
static size_t host_bytes; /* Of the windows that are registered. */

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

ucp_mem_h hy_registration_try_host(void *address, size_t bytes)
{
    return try_register(address, bytes, UCS_MEMORY_TYPE_HOST);
}

void hy_registration_release(const char *call, ucp_mem_h memory)
{
    if (memory)
        hy_ucx_check(call, "deregister memory", hy_ucx.ucp_mem_unmap(hy_ucx_context, memory));
}

/* A NIC that pins an untouched page has to make it resident, which mincore shows. */
static bool pins_pages(const char *call)
{
    const size_t bytes = hy_page_bytes();
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    unsigned char residence = 0;

    hy_check_system(call, "map a page", page == MAP_FAILED ? -1 : 0);

    ucp_mem_h memory = hy_registration_try_host(page, bytes);
    const bool pins = !memory || mincore(page, bytes, &residence) != 0 || (residence & 1);
    hy_registration_release(call, memory);
    hy_check_system(call, "unmap a page", munmap(page, bytes));
    return pins;
}

/*
 * Verbs may hide registered pages from a child, lest the parent's move on a write. These are shared
 * mappings, which never move, and the child needs them.
 */
static void pass_regions_to_child(void)
{
    for (const hy_region_t *region = hy_regions; region < hy_regions + HY_REGION_CONSTANT; region++)
        if (region->is_mapped && hy_region_size(region) > 0)
            hy_check_system("fork", "pass symmetric memory to the child",
                            madvise(region->base, hy_region_size(region), MADV_DOFORK));
}

bool hy_registration_start(const char *call)
{
    static bool has_fork_handler;

    is_pinning = pins_pages(call);
    if (is_pinning && !has_fork_handler)
        hy_check_system(call, "register a fork handler",
                        -abs(pthread_atfork(pass_regions_to_child, NULL, NULL)));
    has_fork_handler |= is_pinning;
    return is_pinning;
}

static void close_window(const char *call, hy_registration_t *window)
{
    if (window->rkey)
        hy_ucx.ucp_rkey_buffer_release(window->rkey);
    hy_registration_release(call, window->memory);
    *window = (hy_registration_t){.range = window->range};
}

static bool try_open_window(const char *call, hy_registration_t *window, void *address,
                            ucs_memory_type_t type)
{
    window->memory = try_register(address, window->range.bytes, type);
    if (window->memory && hy_ucx.ucp_rkey_pack(hy_ucx_context, window->memory, &window->rkey,
                                               &window->rkey_bytes) == UCS_OK)
        return true;
    window->rkey = NULL;
    close_window(call, window);
    return false;
}

bool hy_registration_try_gpu(const char *call, void *sample)
{
    hy_registration_t trial = {.range.bytes = sizeof(uint64_t)};
    const bool succeeds = try_open_window(call, &trial, sample, UCS_MEMORY_TYPE_CUDA);

    close_window(call, &trial);
    return succeeds;
}

/* Adds the window of `location`, which has none, for a region of `size` bytes. */
static hy_registration_t *add_window(const char *call, hy_sym_offset_t location, size_t size)
{
    hy_registration_t *window = hy_allocate(call, 1, sizeof *window);
    hy_sym_offset_t start = {location.region, hy_round_down(location.offset, HY_WINDOW_BYTES)};
    const size_t end = hy_min(start.offset + HY_WINDOW_BYTES, size);

    for (const hy_range_t *earlier; (earlier = hy_ranges_find(&windows, start));)
        start.offset += earlier->bytes;
    window->range = (hy_range_t){start, end - start.offset};
    (void)hy_ranges_add(call, &windows, &window->range);
    return window;
}

/*
 * Half of the limit is left to UCX's own buffers. Static data that is not mapped has private pages,
 * of which a child would get none. The first PE of a host speaks for all, whose limits are alike.
 */
static bool may_pin(const char *call, const hy_range_t *range)
{
    static bool has_warned;

    if (!is_pinning)
        return true;
    if (host_bytes + range->bytes <= hy_ucx_setup.pin_limit / 2)
        return hy_regions[range->start.region].is_mapped;
    if (!has_warned && hy_host.rank == 0)
        hy_warn(call,
                "the NIC cannot reach the rest of this PE's memory, which is "
                "slow: " HY_PIN_LIMIT_ADVICE,
                hy_rdma_pin_limit() / HY_KIB);
    has_warned = true;
    return false;
}

const hy_registration_t *hy_registration_get(const char *call, hy_sym_offset_t location)
{
    hy_registration_t *window = hy_ranges_find(&windows, location);

    if (window)
        return window;
    window = add_window(call, location, hy_region_size(&hy_regions[location.region]));
    if (!hy_sym_offset_is_on_gpu(location) && may_pin(call, &window->range) &&
        try_open_window(call, window, hy_local_address(window->range.start), UCS_MEMORY_TYPE_HOST))
        host_bytes += window->range.bytes;
    return window;
}

void hy_registration_add_gpu(const char *call, int region, size_t bytes)
{
    for (hy_sym_offset_t at = {(uint64_t)region, 0}; at.offset < bytes;) {
        hy_registration_t *window = hy_ranges_find(&windows, at);

        if (!window) {
            window = add_window(call, at, bytes);
            (void)try_open_window(call, window, hy_local_address(at), UCS_MEMORY_TYPE_CUDA);
        }
        at.offset += window->range.bytes;
    }
}

void hy_registration_free(const char *call, int region)
{
    for (hy_registration_t *window; (window = hy_ranges_take(&windows, region, region + 1));
         free(window)) {
        if (window->memory && !hy_sym_offset_is_on_gpu(window->range.start))
            host_bytes -= window->range.bytes;
        close_window(call, window);
    }
}
