#include "gpu/operands.h"

#include "boot/job.h"
#include "cuda/operand.h"
#include "gpu/launch.h"
#include "gpu/state.h"
#include "memory/local.h"
#include "rma/check.h"
#include "rma/pointer.h"

#include <sys/uio.h>
#include <unistd.h>

hy_target_t hy_gpu_check_operand(const char *call, const char *name, const void *address,
                                 size_t bytes, int pe, unsigned use)
{
    hy_check_pe(call, pe, hy_job.npes);
    if (bytes == 0)
        return (hy_target_t){0};

    const hy_sym_offset_t location = hy_check_range(call, name, address, bytes, !(use & HY_WRITES));
    if (use & HY_ON_WORD)
        hy_check_aligned(call, name, address, bytes);

    if (hy_gpu_access(location, pe) <
        ((use & HY_ATOMICALLY) == HY_ATOMICALLY ? HALYARD_P2P_ATOMIC : HALYARD_P2P_MAPPED))
        return (hy_target_t){.by_proxy = true};
    return (hy_target_t){(uintptr_t)hy_peer_address(location, pe),
                         hy_regions[location.region].type == HALYARD_MEMORY_PINNED, false};
}

static bool is_readable(const void *address)
{
    char byte;

    return process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1,
                            &(struct iovec){(void *)address, 1}, 1, 0) == 1;
}

/* Memory that a CUDA graph will allocate is unknown to the driver too, but the CPU cannot read it.
 */
bool hy_gpu_can_address(const char *call, const char *name, const void *address, CUstream stream,
                        hy_reason_t *why)
{
    return hy_is_on_gpu(address) || hy_gpu.reads_pageable || hy_cuda_knows(address) ||
           (hy_is_capturing(call, stream) && !hy_is_surely_host_memory(address) &&
            !is_readable(address)) ||
           hy_fail(why,
                   "%s %p is host memory that the GPU cannot address; use GPU memory or "
                   "SHMEMX_SPACE_PINNED",
                   name, address);
}

bool hy_gpu_is_pageable(const char *call, const char *name, const void *address, CUstream stream)
{
    hy_reason_t why;

    hy_check_local(call, name, address);
    return !hy_gpu_can_address(call, name, address, stream, &why);
}

void hy_gpu_check_local(const char *call, const char *name, const void *address, CUstream stream)
{
    hy_reason_t why;

    hy_check_local(call, name, address);
    if (!hy_gpu_can_address(call, name, address, stream, &why))
        hy_fatal(call, "%s", why.text);
}
