/* Which GPU memory UCX is given. All else is staged, here or by the target. */
#include "ucx/net.h"

#include "ucx/open_puts.h"
#include "ucx/peers.h"
#include "ucx/query.h"
#include "ucx/registration.h"
#include "ucx/rkeys.h"
#include "ucx/send.h"
#include "util/thread.h"

/*
 * Transfers are cut only at multiples of this. UCX would copy a very short piece by the CUDA
 * driver, which a waiting kernel can block.
 */
#define CUT_ALIGNMENT (2 * HY_MIB)
enum { SHORTEST_PIECE = 512 };

static hy_gpu_network_choice_t choose(const char *call, const hy_gpu_guard_t *gpu)
{
    hy_gpu_network_facts_t facts = hy_ucx_gpu_facts(call);

    facts.are_writes_ordered = gpu->are_writes_ordered;
    facts.can_flush_writes = gpu->flush_writes != NULL;

    /* The probe allocates GPU memory, so it is made only if it decides. */
    facts.nic_registers_gpu = true;
    facts.nic_registers_gpu =
        hy_choose_gpu_network(&facts).is_direct && hy_ucx_nic_registers(call, "cuda");

    const hy_gpu_network_choice_t choice = hy_choose_gpu_network(&facts);
    if (choice.is_direct && !hy_registration_try_gpu(call, gpu->sample))
        return (hy_gpu_network_choice_t){
            .is_slow = true,
            .why = "UCX fails to register the GPU heap; UCX_LOG_LEVEL=warn shows why"};
    return choice;
}

hy_gpu_network_choice_t hy_net_enable_gpu(const char *call, const hy_gpu_guard_t *gpu)
{
    hy_gpu_network_choice_t choice = {0};

    for (int region = 0; region < HY_REGION_COUNT && !gpu; region++)
        if (hy_regions[region].type == HALYARD_MEMORY_GPU)
            hy_net_forget_region(call, region);
    hy_lock(call, &hy_network_sync.mutex);
    if (gpu)
        choice = choose(call, gpu);
    hy_network.gpu = choice.is_direct ? gpu : NULL;
    hy_unlock(call, &hy_network_sync.mutex);
    return choice;
}

void hy_net_register_gpu(const char *call, int region, size_t bytes)
{
    hy_network_lock(call);
    if (hy_network.gpu)
        hy_registration_add_gpu(call, region, bytes);
    hy_network_unlock(call);
}

static bool has_short_end(size_t offset, size_t bytes)
{
    return (0 - offset) % CUT_ALIGNMENT - 1 < SHORTEST_PIECE ||
           (offset + bytes) % CUT_ALIGNMENT - 1 < SHORTEST_PIECE;
}

/* Cuts on the two sides may also fall close to each other. */
static bool has_short_piece(const hy_request_t *request, hy_sym_offset_t local)
{
    const size_t apart = ((size_t)local.offset - (size_t)request->location.offset) % CUT_ALIGNMENT;

    return has_short_end(local.offset, request->bytes) ||
           has_short_end(request->location.offset, request->bytes) ||
           (apart != 0 && hy_min(apart, CUT_ALIGNMENT - apart) <= SHORTEST_PIECE &&
            local.offset % CUT_ALIGNMENT + request->bytes > CUT_ALIGNMENT);
}

static bool has_rkeys(const char *call, hy_peer_t *peer, hy_sym_offset_t at, size_t bytes)
{
    for (const size_t end = at.offset + bytes; at.offset < end;) {
        const hy_rkey_t *remote = hy_rkey_find(peer, at);

        if (!remote)
            hy_rkey_note_miss(call, peer, at, false);
        if (!remote || !remote->rkey)
            return false;
        at.offset += hy_range_rest(&remote->range, at);
    }
    return true;
}

static bool is_registered(const char *call, hy_sym_offset_t at, size_t bytes)
{
    if (!hy_region_holds(&hy_regions[at.region], at.offset, bytes))
        return false;
    for (const size_t end = at.offset + bytes; at.offset < end;) {
        const hy_registration_t *window = hy_registration_get(call, at);

        if (!window->memory)
            return false;
        at.offset += hy_range_rest(&window->range, at);
    }
    return true;
}

/* Memory from cudaMalloc may lack the RDMA flag or exceed BAR1, so only symmetric memory counts. */
bool hy_net_takes_gpu_operand(const char *call, const hy_request_t *request)
{
    hy_sym_offset_t local;

    if (!hy_region_find(request->local, &local) || has_short_piece(request, local))
        return false;
    hy_network_lock(call);

    hy_peer_t *peer = hy_peer_connected(call, request->pe);
    const bool takes = hy_network_shares_gpu_with(peer) &&
                       hy_peer_allows_rma(peer, request->operation) &&
                       is_registered(call, local, request->bytes) &&
                       has_rkeys(call, peer, request->location, request->bytes);
    hy_send_progress(call, false);
    hy_network_unlock_and_wake(call);
    return takes;
}
