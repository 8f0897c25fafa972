/*
 * The rkeys of peers' memory, each requested on first use. Until an rkey arrives, or if the peer
 * has none to give, data travels in AM entries.
 */
#include "ucx/network.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct region {
    struct region *older;
    size_t begin, end;
    ucp_mem_h memory; /* NULL if it could not be registered. */
} region_t;

static region_t *newest[HY_SEGMENT_COUNT];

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

static const region_t *region_around(const char *call, hy_sym_offset_t location)
{
    const hy_segment_t *segment = &hy_segments[location.segment];
    const bool is_on_gpu = hy_sym_offset_is_on_gpu(location);
    region_t *region = newest[location.segment];

    if (region && location.offset < region->end) {
        while (location.offset < region->begin)
            region = region->older;
        return region;
    }

    region_t *growth = hy_allocate(call, 1, sizeof *growth);
    *growth = (region_t){region, region ? region->end : 0, hy_segment_size(segment), NULL};
    if (!is_on_gpu || hy_network.gpu)
        growth->memory = try_register(segment->base + growth->begin, growth->end - growth->begin,
                                      is_on_gpu ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_HOST);
    return newest[location.segment] = growth;
}

void hy_key_give(const char *call, hy_peer_t *peer)
{
    const region_t *region = region_around(call, peer->rkey_location);
    const hy_sym_offset_t start = {peer->rkey_location.segment, region->begin};
    const hy_rkey_range_t range = {(uintptr_t)hy_local_address(start), region->end - region->begin};
    void *packed = NULL;
    size_t bytes = 0;

    if (region->memory)
        hy_ucx_check(call, "pack an rkey",
                     hy_ucx.ucp_rkey_pack(hy_ucx_context, region->memory, &packed, &bytes));

    char *payload = hy_send_add_entry(
        call, peer, (hy_am_entry_t){HY_AM_RKEY, 0, (uint32_t)(sizeof range + bytes), start}, NULL);
    memcpy(payload, &range, sizeof range);
    if (packed) {
        memcpy(payload + sizeof range, packed, bytes);
        hy_ucx.ucp_rkey_buffer_release(packed);
    }
    peer->needs_rkey = false;
    peer->needs_responses = true;
}

void hy_rkey_unpack(hy_peer_t *peer, const hy_am_entry_t *entry, const char *payload)
{
    hy_rkey_t *remote = hy_allocate(HY_NETWORK, 1, sizeof *remote);

    remote->location = entry->location;
    memcpy(&remote->range, payload, sizeof remote->range);
    if (entry->bytes > sizeof remote->range &&
        hy_ucx.ucp_ep_rkey_unpack(peer->endpoint, payload + sizeof remote->range, &remote->rkey) !=
            UCS_OK)
        remote->rkey = NULL;
    SLIST_INSERT_HEAD(&peer->rkeys, remote, in_peer);
    peer->is_rkey_requested = false;
    hy_network.outstanding_count--;
}

const hy_rkey_t *hy_rkey_find(const char *call, hy_peer_t *peer, hy_sym_offset_t location)
{
    for (hy_rkey_t *remote = SLIST_FIRST(&peer->rkeys); remote;
         remote = SLIST_NEXT(remote, in_peer))
        if (remote->location.segment == location.segment &&
            (size_t)location.offset - (size_t)remote->location.offset < remote->range.bytes)
            return remote;
    if (!peer->is_rkey_requested) {
        hy_send_add_entry(call, peer, (hy_am_entry_t){HY_AM_RKEY_REQUEST, 0, 1, location}, NULL);
        hy_send_close_message(peer);
        peer->is_rkey_requested = true;
        hy_network.outstanding_count++;
    }
    return NULL;
}

void hy_keys_stop(const char *call)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        for (hy_rkey_t *remote; (remote = SLIST_FIRST(&peer->rkeys)); free(remote)) {
            SLIST_REMOVE_HEAD(&peer->rkeys, in_peer);
            if (remote->rkey)
                hy_ucx.ucp_rkey_destroy(remote->rkey);
        }
    for (int segment = 0; segment < HY_SEGMENT_COUNT; segment++)
        for (region_t *region; (region = newest[segment]); free(region)) {
            newest[segment] = region->older;
            deregister(call, region->memory);
        }
}
