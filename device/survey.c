/* Which GPU this PE uses, and how it relates to the other PEs' GPUs. */
#include "attachment.h"

#include "core/job.h"
#include "core/sync.h"
#include "util/settings.h"
#include "util/topology.h"

#include <stdlib.h>
#include <string.h>

/* CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which headers before CUDA 12.3 lack. */
#define ATTRIBUTE_MPS_ENABLED ((CUdevice_attribute)133)

typedef struct {
    CUuuid uuid;
    size_t memory;
    bool under_mps;
    unsigned char scope, stream_wait; /* The PE's settings. */
} card_t;

static bool find_nearest(int ngpus, CUdevice *nearest, hy_reason_t *why)
{
    const char *action = "list the GPUs";
    cpu_set_t near_gpu[HY_MOST_GPUS];
    char bus_id[32];

    ngpus = ngpus < HY_MOST_GPUS ? ngpus : HY_MOST_GPUS;
    for (int gpu = 0; gpu < ngpus; gpu++) {
        if (!hy_cuda_try(why, action, hy_cuda.cuDeviceGet(nearest, gpu)) ||
            !hy_cuda_try(why, action, hy_cuda.cuDeviceGetPCIBusId(bus_id, sizeof bus_id, *nearest)))
            return false;
        hy_processors_near(bus_id, &near_gpu[gpu]);
    }
    return hy_cuda_try(
        why, action,
        hy_cuda.cuDeviceGet(
            nearest, hy_choose_gpu(hy_job.pe, hy_job.npes, hy_job.processors, ngpus, near_gpu)));
}

/* The primary context is never released: the program goes on using the GPU that we made current. */
bool hy_gpu_choose(int ngpus, hy_reason_t *why)
{
    const char *action = "start using the GPU (under MPS, try a lower CUDA_DEVICE_MAX_CONNECTIONS)";
    CUcontext context = NULL;

    if (!hy_cuda_try(why, action, hy_cuda.cuCtxGetCurrent(&context)))
        return false;
    if (!context &&
        !(find_nearest(ngpus, &hy_cuda_device, why) &&
          hy_cuda_try(why, action, hy_cuda.cuDevicePrimaryCtxRetain(&context, hy_cuda_device)) &&
          hy_cuda_try(why, action, hy_cuda.cuCtxSetCurrent(context))))
        return false;
    if (!hy_cuda_try(why, action, hy_cuda.cuCtxGetDevice(&hy_cuda_device)))
        return false;
    if (!hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) ||
        !hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM))
        return hy_fail(why,
                       "GPU %d cannot share memory with other processes and the host; use another, "
                       "or SHMEMX_SPACE_HOST",
                       hy_cuda_device);
    hy_cuda_context = context;
    return true;
}

bool hy_gpu_has_moved(const char *call)
{
    CUcontext current;

    hy_cuda_check(call, "find the thread's GPU", hy_cuda.cuCtxGetCurrent(&current));
    return current && current != hy_cuda_context;
}

static CUuuid uuid_of(const char *call, CUdevice device)
{
    CUuuid uuid;

    hy_cuda_check(call, "identify a GPU", hy_cuda.cuDeviceGetUuid(&uuid, device));
    return uuid;
}

static bool is_same(CUuuid a, CUuuid b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* A GPU that this PE cannot see counts as having none. */
static bool has_native_atomics(const char *call, CUuuid peer, int ngpus)
{
    for (int gpu = 0; gpu < ngpus; gpu++) {
        CUdevice device;
        int native = 1;

        hy_cuda_check(call, "list the GPUs", hy_cuda.cuDeviceGet(&device, gpu));
        if (!is_same(uuid_of(call, device), peer))
            continue;
        if (device != hy_cuda_device)
            hy_cuda_check(call, "examine the link between two GPUs",
                          hy_cuda.cuDeviceGetP2PAttribute(
                              &native, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED,
                              hy_cuda_device, device));
        return native;
    }
    return false;
}

/* Processes that share a GPU without MPS take turns on it, each for about two milliseconds. */
static bool is_time_sliced(const card_t *cards)
{
    for (int a = 0; a < hy_job.npes; a++)
        for (int b = 0; b < a; b++)
            if (is_same(cards[a].uuid, cards[b].uuid) &&
                !(cards[a].under_mps && cards[b].under_mps))
                return true;
    return false;
}

void hy_gpu_survey(const char *call, int ngpus)
{
    card_t mine = {.uuid = uuid_of(call, hy_cuda_device),
                   .under_mps = hy_cuda_attribute(ATTRIBUTE_MPS_ENABLED),
                   .scope = (unsigned char)hy_settings.gpu_scope,
                   .stream_wait = (unsigned char)hy_settings.stream_wait};
    card_t *cards = hy_allocate(call, (size_t)hy_job.npes, sizeof *cards);
    halyard_state_t *state = &hy_gpu.state;

    hy_cuda_check(call, "measure the GPU's memory",
                  hy_cuda.cuDeviceTotalMem(&mine.memory, hy_cuda_device));
    hy_sync_allgather(call, &hy_world, &mine, cards, sizeof mine);

    hy_gpu.capacity = mine.memory;
    state->peer_atomics = true;
    for (const card_t *card = cards; card < cards + hy_job.npes; card++) {
        hy_gpu.capacity = hy_min(hy_gpu.capacity, card->memory);
        state->system_scope |= card->scope == HY_SCOPE_SYSTEM || !is_same(card->uuid, mine.uuid);
        state->peer_atomics &= has_native_atomics(call, card->uuid, ngpus);
    }

    /* Barriers only meet if all PEs wait alike, so PE 0's setting holds for all. */
    hy_gpu.waits_with_memops = cards[0].stream_wait == HY_STREAM_WAIT_AUTO
                                   ? is_time_sliced(cards)
                                   : cards[0].stream_wait == HY_STREAM_WAIT_MEMOP;
    hy_gpu.multiprocessors = (size_t)hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    hy_gpu.reads_pageable = hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
    if (hy_settings.debug)
        hy_warn(call, "GPU %d, %s MPS; %s scope; streams wait with %s", hy_cuda_device,
                mine.under_mps ? "under" : "without", state->system_scope ? "system" : "GPU",
                hy_gpu.waits_with_memops ? "memory operations" : "kernels");
    free(cards);
}
