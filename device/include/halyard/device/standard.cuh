/* The standard's names in kernels. shmem.h includes this, and documents them. */
#ifndef HALYARD_DEVICE_STANDARD_CUH
#define HALYARD_DEVICE_STANDARD_CUH

#include <halyard/device/access.cuh>
#include <halyard/device/collectives.cuh>
#include <halyard/routines.h>

/* The caller is one thread, except where a routine names another group. */
typedef halyard::thread halyard_group;

#define HALYARD_DEFINITION(name) HALYARD_ANY
#define HALYARD_CALL(core, ...) halyard::core<halyard_group>(__func__, ctx, __VA_ARGS__)
#define HALYARD_PLAIN_CALL(core, ...) halyard::core<halyard_group>(__func__, __VA_ARGS__)
#define HALYARD_DEFINE_STANDARD_SUM(name, type) \
    HALYARD_DEFINE_SUM(HALYARD_DEFINE_PLAIN, name##_sum_reduce, type)

/* When nvcc compiles for the host, these names are the library's. */
#ifdef __CUDA_ARCH__
extern "C" {

HALYARD_ANY int shmem_my_pe(void)
{
    return halyard_state.my_pe;
}

HALYARD_ANY int shmem_n_pes(void)
{
    return halyard_state.n_pes;
}

HALYARD_ANY int shmem_team_my_pe(shmem_team_t team)
{
    if (team == SHMEM_TEAM_INVALID)
        return -1;
    halyard::check_team(__func__, team);
    return halyard_state.my_pe;
}

HALYARD_ANY int shmem_team_n_pes(shmem_team_t team)
{
    if (team == SHMEM_TEAM_INVALID)
        return -1;
    halyard::check_team(__func__, team);
    return halyard_state.n_pes;
}

HALYARD_ANY void *shmem_ptr(const void *dest, int pe)
{
    return halyard::is_target(dest, 1, pe) ? halyard::on_pe(const_cast<void *>(dest), pe) : nullptr;
}

HALYARD_ANY void shmem_fence(void)
{
    halyard::memory_fence();
}

HALYARD_ANY void shmem_ctx_fence(shmem_ctx_t)
{
    halyard::memory_fence();
}

HALYARD_ANY void shmem_quiet(void)
{
    halyard::completion_fence();
}

HALYARD_ANY void shmem_ctx_quiet(shmem_ctx_t)
{
    halyard::completion_fence();
}

HALYARD_ANY void shmem_barrier_all(void)
{
    HALYARD_PLAIN_CALL(barrier, SHMEM_TEAM_WORLD);
}

HALYARD_ANY void shmem_sync_all(void)
{
    HALYARD_PLAIN_CALL(barrier, SHMEM_TEAM_WORLD);
}

HALYARD_ANY int shmem_team_sync(shmem_team_t team)
{
    HALYARD_PLAIN_CALL(barrier, team);
    return 0;
}

HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_RMA)
HALYARD_RMA_SIZES(HALYARD_DEFINE_SIZED_RMA)
HALYARD_EXTENDED_AMO_TYPES(HALYARD_DEFINE_EXTENDED_AMO)
HALYARD_STANDARD_AMO_TYPES(HALYARD_DEFINE_STANDARD_AMO)
HALYARD_BITWISE_AMO_TYPES(HALYARD_DEFINE_BITWISE_AMO)
HALYARD_DEFINE_SIGNALS
HALYARD_STANDARD_AMO_TYPES(HALYARD_DEFINE_WAIT)
HALYARD_DEFINE_WAIT_UNTIL(wait_until, long)
HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_STANDARD_SUM)
}
#endif

#endif
