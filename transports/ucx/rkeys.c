/*
 * The keys with which UCX reaches a peer's memory. A PE registers what a segment has grown by when
 * a peer first asks about it. Until the key arrives, or if there is none, data travels in records.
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
    const ucp_mem_map_params_t range = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                      UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                                                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
                                        .address = address,
                                        .length = bytes,
                                        .memory_type = type};
    ucp_mem_h memory;

    return hy_ucx.ucp_mem_map(hy_ucx_context, &range, &memory) == UCS_OK ? memory : NULL;
}

static void deregister(const char *call, ucp_mem_h memory)
{
    if (memory)
        hy_ucx_check(call, "deregister memory", hy_ucx.ucp_mem_unmap(hy_ucx_context, memory));
}

/* A card that pins an untouched page has to bring it into memory. */
bool hy_keys_would_pin_pages(const char *call)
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
bool hy_keys_try_gpu(const char *call, void *sample)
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
    const region_t *region = region_around(call, peer->key_place);
    const hy_sym_offset_t start = {peer->key_place.segment, region->begin};
    const hy_key_head_t head = {(uintptr_t)hy_local_address(start), region->end - region->begin};
    void *packed = NULL;
    size_t bytes = 0;

    if (region->memory)
        hy_ucx_check(call, "pack a key",
                     hy_ucx.ucp_rkey_pack(hy_ucx_context, region->memory, &packed, &bytes));

    char *payload = hy_outbox_add(
        call, peer, (hy_record_t){HY_RECORD_KEY, 0, (uint32_t)(sizeof head + bytes), start}, NULL);
    memcpy(payload, &head, sizeof head);
    if (packed) {
        memcpy(payload + sizeof head, packed, bytes);
        hy_ucx.ucp_rkey_buffer_release(packed);
    }
    peer->is_owed_key = false;
    peer->is_owed_answers = true;
}

void hy_key_take(hy_peer_t *peer, const hy_record_t *record, const char *payload)
{
    hy_key_t *key = hy_allocate(HY_NETWORK, 1, sizeof *key);

    key->location = record->location;
    memcpy(&key->head, payload, sizeof key->head);
    if (record->bytes > sizeof key->head &&
        hy_ucx.ucp_ep_rkey_unpack(peer->endpoint, payload + sizeof key->head, &key->rkey) != UCS_OK)
        key->rkey = NULL;
    SLIST_INSERT_HEAD(&peer->keys, key, in_peer);
    peer->owes_key = false;
    hy_network.promises--;
}

const hy_key_t *hy_key_find(const char *call, hy_peer_t *peer, hy_sym_offset_t location)
{
    for (hy_key_t *key = SLIST_FIRST(&peer->keys); key; key = SLIST_NEXT(key, in_peer))
        if (key->location.segment == location.segment &&
            (size_t)location.offset - (size_t)key->location.offset < key->head.bytes)
            return key;
    if (!peer->owes_key) {
        hy_outbox_add(call, peer, (hy_record_t){HY_RECORD_ASK_KEY, 0, 1, location}, NULL);
        hy_outbox_close(peer);
        peer->owes_key = true;
        hy_network.promises++;
    }
    return NULL;
}

void hy_keys_stop(const char *call)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        for (hy_key_t *key; (key = SLIST_FIRST(&peer->keys)); free(key)) {
            SLIST_REMOVE_HEAD(&peer->keys, in_peer);
            if (key->rkey)
                hy_ucx.ucp_rkey_destroy(key->rkey);
        }
    for (int segment = 0; segment < HY_SEGMENT_COUNT; segment++)
        for (region_t *region; (region = newest[segment]); free(region)) {
            newest[segment] = region->older;
            deregister(call, region->memory);
        }
}
