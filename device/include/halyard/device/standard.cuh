/* The standard's names in kernels. shmem.h includes this, and documents them. */
#ifndef HALYARD_DEVICE_STANDARD_CUH
#define HALYARD_DEVICE_STANDARD_CUH

/* When nvcc compiles for the host, these names are the library's. */
#ifdef __CUDA_ARCH__

#include <halyard/device/access.cuh>
#include <halyard/device/collectives.cuh>
#include <halyard/device/lock.cuh>
#include <halyard/routines.h>

/* The caller is one thread, except where a routine names another group. */
typedef halyard::thread halyard_group;

#include <halyard/device/bind.h>
#define HALYARD_ROUTINE(...) HALYARD_WITH_AND_WITHOUT_CTX(HALYARD_PLAIN_ROUTINE, __VA_ARGS__)
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...) \
    HALYARD_ANY result(shmem_##name) parameters              \
    {                                                        \
        __VA_ARGS__;                                         \
    }

extern "C" {

HALYARD_ANY void shmem_global_exit(int status)
{
    halyard::fail(__func__, HALYARD_EXITING, 0, 0, status);
}

HALYARD_ANY void shmem_info_get_version(int *major, int *minor)
{
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

HALYARD_ANY void shmem_info_get_name(char *name)
{
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

HALYARD_ANY int shmem_my_pe(void)
{
    return halyard_state.my_pe;
}

HALYARD_ANY int shmem_n_pes(void)
{
    return halyard_state.n_pes;
}

HALYARD_ANY int shmem_pe_accessible(int pe)
{
    return halyard::is_pe(pe);
}

HALYARD_ANY int shmem_addr_accessible(const void *addr, int pe)
{
    return halyard::resolve_byte((uint64_t)addr, pe) != halyard::UNRESOLVED;
}

HALYARD_ANY void *shmem_ptr(const void *dest, int pe)
{
    return halyard::pointer_to(dest, pe);
}

HALYARD_ANY int shmem_team_my_pe(shmem_team_t team)
{
    return team == SHMEM_TEAM_INVALID ? -1 : halyard::find_team(__func__, team).me;
}

HALYARD_ANY int shmem_team_n_pes(shmem_team_t team)
{
    return team == SHMEM_TEAM_INVALID ? -1 : halyard::find_team(__func__, team).size;
}

HALYARD_ANY int shmem_team_get_config(shmem_team_t team, long config_mask,
                                      shmem_team_config_t *config)
{
    if (team == SHMEM_TEAM_INVALID)
        return 1;
    if (config_mask & SHMEM_TEAM_NUM_CONTEXTS)
        config->num_contexts = halyard::find_team(__func__, team).num_contexts;
    return 0;
}

HALYARD_ANY int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team)
{
    if (src_team == SHMEM_TEAM_INVALID || dest_team == SHMEM_TEAM_INVALID)
        return -1;

    const int pe = halyard::job_pe(halyard::find_team(__func__, src_team), src_pe);
    return halyard::member_of(halyard::find_team(__func__, dest_team), pe);
}

HALYARD_ANY void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe)
{
    if (team == SHMEM_TEAM_INVALID)
        return nullptr;
    return halyard::pointer_to(dest, halyard::job_pe(halyard::find_team(__func__, team), pe));
}

HALYARD_ANY int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team)
{
    *team = ctx == SHMEM_CTX_INVALID ? SHMEM_TEAM_INVALID
                                     : halyard::team_of_context(__func__, ctx).handle;
    return *team == SHMEM_TEAM_INVALID;
}

/* clang-format off */
HALYARD_PLAIN_ROUTINE(void, ctx_session_start,
                      (shmem_ctx_t, long, const shmem_ctx_session_config_t *, long), return)
HALYARD_PLAIN_ROUTINE(void, ctx_session_stop, (shmem_ctx_t), return)

HALYARD_PLAIN_ROUTINE(void, set_lock, (long *lock), halyard::set_lock(__func__, lock))
HALYARD_PLAIN_ROUTINE(int, test_lock, (long *lock), return !halyard::try_lock(__func__, lock))
HALYARD_PLAIN_ROUTINE(void, clear_lock, (long *lock), halyard::clear_lock(__func__, lock))

HALYARD_PLAIN_ROUTINE(void, fence, (void), halyard::fence())
HALYARD_PLAIN_ROUTINE(void, ctx_fence, (shmem_ctx_t ctx),
                      halyard::fence(halyard::checked_context(__func__, ctx)))
HALYARD_PLAIN_ROUTINE(void, quiet, (void), halyard::quiet())
HALYARD_PLAIN_ROUTINE(void, ctx_quiet, (shmem_ctx_t ctx),
                      halyard::quiet(halyard::checked_context(__func__, ctx)))
HALYARD_PLAIN_ROUTINE(void, pe_quiet, (const int *, size_t), halyard::quiet())
HALYARD_PLAIN_ROUTINE(void, ctx_pe_quiet, (shmem_ctx_t ctx, const int *, size_t),
                      halyard::quiet(halyard::checked_context(__func__, ctx)))

HALYARD_BARRIER_FAMILY
HALYARD_COPY_FAMILY
HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_ATOMIC_FAMILY
HALYARD_WAIT_FAMILY
HALYARD_DEFINE_WAIT_UNTIL(wait_until, long)
HALYARD_COLLECTIVE_FAMILY
}

#undef HALYARD_PLAIN_ROUTINE
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                      \
    HALYARD_LATE_TEMPLATE HALYARD_ANY result shmem_##name parameters { __VA_ARGS__; }
#define HALYARD_DEFINE_LATE_ELEMENTS(name, type) HALYARD_DEFINE_ELEMENTS(name, HALYARD_LATE(type))
extern "C++" {
HALYARD_HALF_TYPES(HALYARD_DEFINE_LATE_ELEMENTS)
}
/* clang-format on */

#include <halyard/unbind.h>

#else

#include <halyard/device/state.cuh>

#endif

#endif
