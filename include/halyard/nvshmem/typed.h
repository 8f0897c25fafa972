/*
 * NVSHMEM's typed routines, from the tables of halyard/routines.h. nvshmem.h includes this. The
 * library's side of them is generated from these declarations.
 */
#ifndef HALYARD_NVSHMEM_TYPED_H
#define HALYARD_NVSHMEM_TYPED_H

#include <halyard/nvshmem/forms.h>

#ifdef __cplusplus
extern "C" {
#endif

/* CUDA's half is a class, which C routines pass as they would its one field. */
#if defined(__clang__) && defined(__cplusplus)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
#endif

/* clang-format off */

/*
 * The tables' teams are NVSHMEM's here. The routines whose statements name a team or a comparison
 * of the standard's are written again.
 */
#define shmem_team_t nvshmem_team_t
#define HALYARD_NVSHMEM_GROUP_FAMILIES                                                             \
    HALYARD_COPY_FAMILY HALYARD_COLLECTIVE_FAMILY HALYARD_REDUCE_SCATTER_FAMILY                    \
    HALYARD_DEFINE_TEAM_BARRIER(team_sync)                                                         \
    HALYARD_PLAIN_ROUTINE(void, sync_all, (void), HALYARD_PLAIN_CALL(barrier, NVSHMEM_TEAM_WORLD))

#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
#define HALYARD_RETURNING(...) __VA_ARGS__
#define HALYARD_PLAIN_CALL HALYARD_NVSHMEM_CORE
#define HALYARD_CALL(core, ...) HALYARD_NVSHMEM_CORE(core, SHMEM_CTX_DEFAULT, __VA_ARGS__)

/* ---- CPUs and threads ---- */

#define HALYARD_PLAIN_ROUTINE(result, name, ...) HALYARD_NVSHMEM_ANY(result, nvshmem_##name, __VA_ARGS__)
HALYARD_NVSHMEM_GROUP_FAMILIES
HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_HALF_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_ATOMIC_FAMILY
HALYARD_WAIT_TYPES(HALYARD_DEFINE_WAITS)
HALYARD_PLAIN_ROUTINE(uint64_t, signal_wait_until, (uint64_t *sig_addr, int cmp, uint64_t cmp_value),
    return HALYARD_PLAIN_CALL(wait_until, sig_addr, cmp, cmp_value, sizeof(uint64_t)))
HALYARD_PLAIN_ROUTINE(uint64_t, signal_fetch, (const uint64_t *sig_addr),
    return HALYARD_PLAIN_CALL(wait_until, sig_addr, NVSHMEM_CMP_GE, 0, sizeof(uint64_t)))
#undef HALYARD_PLAIN_ROUTINE

#define HALYARD_PLAIN_ROUTINE(result, name, ...) HALYARD_NVSHMEM_ANY(result, nvshmemx_##name, __VA_ARGS__)
HALYARD_FLOATING_AMO_TYPES(HALYARD_DEFINE_FLOATING_AMO)
#undef HALYARD_PLAIN_ROUTINE

#if defined(__CUDACC__) && !defined(NVSHMEM_HOSTLIB_ONLY)

/* ---- Warps and blocks ---- */

#define HALYARD_PLAIN_ROUTINE(result, name, ...) HALYARD_NVSHMEM_GROUPS(result, nvshmemx_##name, __VA_ARGS__)
HALYARD_NVSHMEM_GROUP_FAMILIES
#undef HALYARD_PLAIN_ROUTINE

/* ---- Queue pairs, which all are the default context ---- */

#define HALYARD_NVSHMEM_WITH_QP(...) (__VA_ARGS__, nvshmemx_qp_handle_t)
#define HALYARD_NVSHMEM_QP(result, name, parameters, ...)                                          \
    HALYARD_NVSHMEM_GROUP(thread, result, nvshmemx_qp_##name, HALYARD_NVSHMEM_WITH_QP parameters,  \
                          __VA_ARGS__)
#define HALYARD_NVSHMEM_TRANSFERS(name, type)                                                      \
    HALYARD_DEFINE_TRANSFERS(name##_put, name##_get, type, HALYARD_SIZE(type))

#define HALYARD_PLAIN_ROUTINE HALYARD_NVSHMEM_QP
HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_ELEMENTS)
HALYARD_HALF_TYPES(HALYARD_DEFINE_ELEMENTS)
#undef HALYARD_PLAIN_ROUTINE

#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                       \
    HALYARD_NVSHMEM_QP(result, name, parameters, __VA_ARGS__)                                      \
    HALYARD_NVSHMEM_GROUPS(result, nvshmemx_qp_##name, HALYARD_NVSHMEM_WITH_QP parameters, __VA_ARGS__)
HALYARD_GPU_RMA_TYPES(HALYARD_NVSHMEM_TRANSFERS)
HALYARD_HALF_TYPES(HALYARD_NVSHMEM_TRANSFERS)
#undef HALYARD_PLAIN_ROUTINE

#endif

/* ---- Streams ---- */

#undef HALYARD_RETURNING
#undef HALYARD_ARGUMENTS
#define HALYARD_RETURNING(...)
#define HALYARD_ARGUMENTS(...) (__VA_ARGS__, stream),
#define HALYARD_NVSHMEM_ON_STREAM(result, name, parameters, arguments, ...)                        \
    HALYARD_NVSHMEM_STREAM(result, name, (HALYARD_UNWRAP parameters, struct CUstream_st *stream),  \
                           arguments)
#define HALYARD_PLAIN_ROUTINE(result, name, ...)                                                   \
    HALYARD_NVSHMEM_ON_STREAM(result, nvshmemx_##name##_on_stream, __VA_ARGS__)

/* In C a half is an incomplete type, which a wrapper cannot take by value. */
#if defined(__cplusplus) || !defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
HALYARD_STREAM_FAMILIES
#else
HALYARD_STREAM_FAMILIES_BUT_HALF_VALUES
#endif
HALYARD_DEFINE_WAIT_UNTIL(signal_wait_until, uint64_t)

#undef HALYARD_ARGUMENTS
#define HALYARD_ARGUMENTS(...)
#include <halyard/unbind.h>

#undef shmem_team_t

/* clang-format on */

#if defined(__clang__) && defined(__cplusplus)
#pragma clang diagnostic pop
#endif

#ifdef __cplusplus
}
#endif

#endif
