/*
 * Routines that other libraries had as extensions before OpenSHMEM 1.6 took them in, under the
 * names that they had then: shmemx_ for shmem_. shmemx.h includes this.
 */
#ifndef HALYARD_PROMOTED_H
#define HALYARD_PROMOTED_H

#include <shmem.h>

/* clang-format off */
#define HALYARD_PROMOTED(result, name, ...) HALYARD_CPU result shmemx_##name(__VA_ARGS__);
#define HALYARD_PROMOTED_FORM(result, name, ...)                                                  \
    HALYARD_PROMOTED(result, name, __VA_ARGS__)                                                   \
    HALYARD_PROMOTED(result, ctx_##name, shmem_ctx_t ctx, __VA_ARGS__)

#define HALYARD_PROMOTED_BLOCKS(name, type)                                                       \
    HALYARD_DECLARE_BLOCK_STRIDED(HALYARD_PROMOTED_FORM, name##_ibput, type)                      \
    HALYARD_DECLARE_BLOCK_STRIDED(HALYARD_PROMOTED_FORM, name##_ibget, type)
#define HALYARD_PROMOTED_SIZED_BLOCKS(name, bytes)                                                \
    HALYARD_DECLARE_BLOCK_STRIDED(HALYARD_PROMOTED_FORM, ibput##name, void)                       \
    HALYARD_DECLARE_BLOCK_STRIDED(HALYARD_PROMOTED_FORM, ibget##name, void)
#define HALYARD_PROMOTED_SCANS(name, type)                                                        \
    HALYARD_PROMOTED(int, name##_sum_inscan, HALYARD_REDUCE_PARAMETERS(type))                     \
    HALYARD_PROMOTED(int, name##_sum_exscan, HALYARD_REDUCE_PARAMETERS(type))

#define HALYARD_PROMOTED_RMA_ROUTINES                                                             \
    HALYARD_RMA_TYPES(HALYARD_PROMOTED_BLOCKS) HALYARD_STRIDED_SIZES(HALYARD_PROMOTED_SIZED_BLOCKS)
#define HALYARD_PROMOTED_COLLECTIVE_ROUTINES                                                      \
    HALYARD_RMA_TYPES(HALYARD_PROMOTED_SCANS) HALYARD_COMPLEX_TYPES(HALYARD_PROMOTED_SCANS)

#ifdef __cplusplus
extern "C" {
#endif
HALYARD_PROMOTED_RMA_ROUTINES
HALYARD_PROMOTED_COLLECTIVE_ROUTINES
#ifdef __cplusplus
}
#endif
/* clang-format on */

#define shmemx_ibput shmem_ibput
#define shmemx_ibget shmem_ibget
#define shmemx_sum_inscan shmem_sum_inscan
#define shmemx_sum_exscan shmem_sum_exscan
#define shmemx_signal_set shmem_signal_set
#define shmemx_signal_add shmem_signal_add
#define shmemx_ctx_signal_set shmem_ctx_signal_set
#define shmemx_ctx_signal_add shmem_ctx_signal_add

#endif
