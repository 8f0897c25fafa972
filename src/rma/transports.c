#include "rma/transports.h"

#include "boot/job.h"
#include "memory/heap.h"
#include "serve.h"
#include "shm/mapped.h"
#include "shm/rpc.h"
#include "ucx/net.h"

/*
 * From this size on, the network gets GPU memory directly if it supports that. Smaller transfers
 * are quicker through the host.
 */
#define LEAST_DIRECT_BYTES (64 * HY_KIB)

const hy_transport_t *hy_transports[HY_TRANSPORTS] = {[HY_VIA_MAPPED] = &hy_mapped_transport};
atomic_uint hy_lingering;

static bool network_takes_gpu_memory;

static halyard_p2p_level_t p2p_level_needed(const hy_request_t *request)
{
    const bool only_stores = request->atomic == HALYARD_ATOMIC_SET && !request->local;

    return request->operation == HY_ATOMIC && !only_stores ? HALYARD_P2P_ATOMIC
                                                           : HALYARD_P2P_MAPPED;
}

hy_via_t hy_transport_for(const hy_request_t *request, hy_exec_context_t exec_context)
{
    const int rank = hy_node_rank(request->pe);
    const bool is_for_program = exec_context == HY_EXEC_PROGRAM;

    if (hy_sym_offset_is_mapped(request->location, request->pe))
        return request->is_local_on_gpu && is_for_program && request->operation != HY_ATOMIC
                   ? HY_VIA_CUDA
                   : HY_VIA_MAPPED;
    if (rank < 0)
        return HY_VIA_NETWORK;
    if (!hy_sym_offset_is_on_gpu(request->location) ||
        hy_job.p2p_levels[rank] < p2p_level_needed(request))
        return HY_VIA_RPC;
    return is_for_program ? HY_VIA_CUDA : HY_VIA_CUDA_SERVER;
}

bool hy_transport_carries_signal(hy_via_t via, const hy_request_t *request,
                                 hy_exec_context_t exec_context)
{
    const hy_request_t signal = hy_signal_request(request);

    return via == HY_VIA_NETWORK || via == hy_transport_for(&signal, exec_context);
}

bool hy_transport_takes_local(const char *call, hy_via_t via, const hy_request_t *request,
                              hy_exec_context_t exec_context)
{
    /* RPC would copy a private operand itself, but only by waiting for the target. */
    if (!request->is_local_on_gpu)
        return via != HY_VIA_RPC || !request->is_nonblocking || !hy_gpu_server() ||
               hy_rpc_is_shared(request->local);
    if (via == HY_VIA_CUDA || request->operation == HY_ATOMIC)
        return via == HY_VIA_CUDA;
    if (via == HY_VIA_NETWORK)
        return network_takes_gpu_memory && request->bytes >= LEAST_DIRECT_BYTES &&
               hy_net_takes_gpu_operand(call, request);
    return via == HY_VIA_CUDA_SERVER && exec_context == HY_EXEC_BACKGROUND;
}

static void set_transport(hy_via_t via, const hy_transport_t *transport)
{
    hy_transports[via] = transport;

    const bool has_gpu = hy_transports[HY_VIA_CUDA],
               has_requests =
                   hy_transports[HY_VIA_NETWORK] || (has_gpu && hy_transports[HY_VIA_RPC]);
    atomic_store_explicit(
        &hy_lingering, (has_gpu ? HY_COPIES_LINGER : 0) | (has_requests ? HY_REQUESTS_LINGER : 0),
        memory_order_relaxed);
}

void hy_transports_connect(const char *call, const hy_boot_t *boot)
{
    hy_net_start(call, boot);
    set_transport(HY_VIA_NETWORK, &hy_net_transport);
}

void hy_transports_open(const char *call)
{
    hy_rpc_open(hy_heap_take_internal(call, SHMEMX_SPACE_HOST, hy_rpc_bytes()));
}

void hy_transports_serve_node(const char *call)
{
    hy_rpc_start(call);
    set_transport(HY_VIA_RPC, &hy_rpc_transport);
}

void hy_transports_describe(hy_deadlock_job_t *job)
{
    if (!hy_transports[HY_VIA_NETWORK])
        return;
    job->try_sample_traffic = hy_net_try_sample_traffic;
    job->are_other_hosts_stalled = hy_net_are_other_hosts_stalled;
}

bool hy_transports_explain_network(const char *call, int pe, hy_reason_t *path)
{
    return hy_net_explain(call, pe, path);
}

bool hy_transports_have_slow_path(const char *call, hy_reason_t *why)
{
    return hy_transports[HY_VIA_NETWORK] && hy_net_has_slow_path(call, why);
}

void hy_transports_drain(const char *call)
{
    hy_rpc_drain(call);
    if (hy_transports[HY_VIA_NETWORK])
        hy_net_drain(call);
}

void hy_transports_disconnect(const char *call)
{
    if (hy_transports[HY_VIA_NETWORK])
        hy_net_stop(call);
    set_transport(HY_VIA_NETWORK, NULL);
    network_takes_gpu_memory = false;
}

void hy_transports_close(const char *call)
{
    hy_rpc_stop(call);
    set_transport(HY_VIA_RPC, NULL);
}

void hy_transports_abandon(const char *call)
{
    if (hy_transports[HY_VIA_NETWORK])
        hy_net_abandon(call);
}

void hy_transports_set_gpu(const hy_transport_t *for_program, const hy_transport_t *for_background)
{
    set_transport(HY_VIA_CUDA, for_program);
    set_transport(HY_VIA_CUDA_SERVER, for_background);
}

hy_gpu_network_choice_t hy_transports_share_gpu(const char *call, const hy_gpu_guard_t *gpu)
{
    const hy_gpu_network_choice_t choice =
        hy_transports[HY_VIA_NETWORK] ? hy_net_enable_gpu(call, gpu) : (hy_gpu_network_choice_t){0};

    network_takes_gpu_memory = choice.is_direct;
    return choice;
}

void hy_transports_register_gpu(const char *call, int region, size_t bytes)
{
    if (network_takes_gpu_memory)
        hy_net_register_gpu(call, region, bytes);
}

void hy_transports_forget_region(const char *call, int region)
{
    if (hy_transports[HY_VIA_NETWORK])
        hy_net_forget_region(call, region);
}
