/* The GPU layer of a build without CUDA. */
#include "gpu/absent.h"

#include "gpu/gpu.h"
#include "gpu/stream.h"
#include "team/sync.h"

#include <string.h>

/* The stubs ignore most of their arguments. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

void hy_gpu_prepare(void)
{
}

bool hy_gpu_is_available(void)
{
    return false;
}

bool hy_gpu_is_attached(hy_reason_t *why)
{
    return hy_fail(why, HY_NO_CUDA ", or use SHMEMX_SPACE_HOST");
}

bool hy_gpu_copy(const char *call, void *dest, const void *source, size_t bytes)
{
    memmove(dest, source, bytes);
    return true;
}

void hy_gpu_start(const char *call, hy_fallback_handler_t *fallback_handler)
{
}

bool hy_gpu_open_heaps(const char *call)
{
    static const hy_reason_t why = {HY_NO_CUDA ", or use SHMEMX_SPACE_HOST"};

    return hy_sync_agree(call, &hy_world, false, &why);
}

void hy_gpu_attach_if_present(const char *call)
{
}

void hy_gpu_confirm(const char *call)
{
}

bool hy_gpu_select(int device, hy_reason_t *why)
{
    return hy_fail(why, HY_NO_CUDA);
}

shmemx_gpu_state_t hy_gpu_state(void)
{
    return SHMEMX_GPU_NONE;
}

bool hy_gpu_pin_local(const char *call, void *buffer, size_t bytes, bool *has_pinned,
                      hy_reason_t *why)
{
    return hy_fail(why, HY_NO_CUDA);
}

bool hy_gpu_module_of(struct CUlib_st *library, struct CUmod_st **module, hy_reason_t *why)
{
    return hy_fail(why, HY_NO_CUDA);
}

bool hy_gpu_explain_path(int pe, bool *is_mapped, hy_reason_t *path)
{
    return *is_mapped = hy_gpu_is_attached(path);
}

bool hy_gpu_has_blocks(void)
{
    return false;
}

bool hy_gpu_back_for_team(const char *call, hy_team_t *team, size_t offset, size_t bytes,
                          hy_ring_address_t *ring_address)
{
    return false;
}

bool hy_gpu_pin_for_team(const char *call, hy_team_t *team, char *block, size_t bytes)
{
    return false;
}

void hy_gpu_unpin(const char *call, char *block)
{
}

void hy_gpu_note_block(const char *call, const void *block, size_t bytes)
{
}

void hy_gpu_drain(const char *call)
{
}

void hy_gpu_finalize(const char *call)
{
}

void hy_gpu_add_team(const char *call, const hy_team_t *team)
{
}

void hy_gpu_remove_team(const char *call, const hy_team_t *team)
{
}

bool hy_gpu_reduce_block(const char *call, const hy_team_t *team, void *dest, const void *source,
                         size_t bytes, halyard_reduction_t reduction, halyard_element_t element)
{
    return false;
}

bool hy_gpu_add_module(const char *call, struct CUmod_st *module, hy_reason_t *why)
{
    return hy_fail(why, HY_NO_CUDA);
}

bool hy_gpu_remove_module(const char *call, struct CUmod_st *module, hy_reason_t *why)
{
    return hy_fail(why, HY_NO_CUDA);
}

bool hy_gpu_most_blocks(const char *call, const hy_launch_t *launch, int *blocks, hy_reason_t *why)
{
    return hy_fail(why, HY_NO_CUDA);
}

bool hy_gpu_launch(const char *call, const hy_launch_t *launch, const unsigned grid[3], void **args,
                   struct CUstream_st *stream, hy_reason_t *why)
{
    return hy_fail(why, HY_NO_CUDA);
}

#define REFUSE(result, name, ...)   \
    result name(__VA_ARGS__)        \
    {                               \
        hy_fatal(call, HY_NO_CUDA); \
    }
#define REFUSE_CORE(core, ...) REFUSE(void, hy_stream_##core, const char *call, __VA_ARGS__)
HY_STREAM_CORES(REFUSE_CORE)
REFUSE(void *, hy_gpu_register, const char *call, void *buffer, size_t bytes)
REFUSE(void, hy_gpu_unregister, const char *call, int region)
REFUSE(void, hy_gpu_unpin_local, const char *call, void *buffer)
REFUSE(void, hy_gpu_download, const char *call, void *on_host, const void *on_gpu, size_t bytes)
REFUSE(void, hy_gpu_upload, const char *call, void *on_gpu, const void *on_host, size_t bytes)
REFUSE(void, hy_gpu_synchronize, const char *call)
REFUSE(hy_stream_semaphore_t *, hy_stream_semaphore_take, const char *call, hy_reason_t *why)
REFUSE(void, hy_stream_semaphore_give_back, const char *call, hy_stream_semaphore_t *semaphore)
REFUSE(bool, hy_stream_semaphore_would_capture, const char *call, hy_stream_t stream)
REFUSE(void, hy_stream_semaphore_enqueue, const char *call, hy_stream_semaphore_t *semaphore,
       hy_stream_t stream)
REFUSE(void, hy_stream_semaphore_capture, const char *call, hy_stream_semaphore_t *semaphore,
       uint64_t launch_id, hy_stream_t stream)
