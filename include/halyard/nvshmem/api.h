/*
 * NVSHMEM's routines that come from no table and need no CUDA runtime. nvshmem.h includes this, and
 * docs/nvshmem.md says what each maps to.
 */
#ifndef HALYARD_NVSHMEM_API_H
#define HALYARD_NVSHMEM_API_H

#include <halyard/nvshmem/forms.h>

/* CUmodule and CUlibrary point to these. */
struct CUmod_st;
struct CUlib_st;

#ifdef __cplusplus
extern "C" {
#endif

#ifndef __CUDACC_RTC__

/* ---- Starting and ending ---- */

/** It stays 0, because an error that a routine cannot return ends the job. */
extern __attribute__((__visibility__("default"))) long nvshmem_error;

HALYARD_CPU void nvshmem_init(void);
HALYARD_CPU int nvshmem_init_thread(int requested, int *provided);
HALYARD_CPU int nvshmemx_init_attr(unsigned flags, nvshmemx_init_attr_t *attr);
HALYARD_CPU int nvshmemx_hostlib_init_attr(unsigned flags, nvshmemx_init_attr_t *attr);
HALYARD_CPU void nvshmem_finalize(void);
HALYARD_CPU void nvshmemx_hostlib_finalize(void);

HALYARD_CPU int nvshmemx_get_uniqueid(nvshmemx_uniqueid_t *uniqueid);
HALYARD_CPU int nvshmemx_set_attr_uniqueid_args(int myrank, int nranks,
                                                const nvshmemx_uniqueid_t *uniqueid,
                                                nvshmemx_init_attr_t *attr);
HALYARD_CPU int nvshmemx_set_attr_mpi_comm_args(void *mpi_comm, nvshmemx_init_attr_t *attr);

HALYARD_CPU int nvshmemx_init_status(void);
HALYARD_CPU void nvshmem_query_thread(int *provided);
HALYARD_CPU const char *nvshmemx_status_string(int status);

HALYARD_CPU int nvshmemx_cumodule_init(struct CUmod_st *module);
HALYARD_CPU int nvshmemx_cumodule_finalize(struct CUmod_st *module);
HALYARD_CPU int nvshmemx_culibrary_init(struct CUlib_st *library);
HALYARD_CPU int nvshmemx_culibrary_finalize(struct CUlib_st *library);

/* ---- Memory ---- */

HALYARD_CPU void *nvshmem_malloc(size_t size);
HALYARD_CPU void *nvshmem_calloc(size_t count, size_t size);
HALYARD_CPU void *nvshmem_align(size_t alignment, size_t size);
HALYARD_CPU void *nvshmem_realloc(void *ptr, size_t size);
HALYARD_CPU void nvshmem_free(void *ptr);

HALYARD_CPU int nvshmemx_buffer_register(void *addr, size_t length);
HALYARD_CPU int nvshmemx_buffer_unregister(void *addr);
HALYARD_CPU void nvshmemx_buffer_unregister_all(void);
HALYARD_CPU void *nvshmemx_buffer_register_symmetric(void *buffer, size_t size, int flags);
HALYARD_CPU void *nvshmemx_buffer_register_symmetric_at_preferred_address(void *buffer, size_t size,
                                                                          void *preferred,
                                                                          int flags);
HALYARD_CPU int nvshmemx_buffer_unregister_symmetric(void *symmetric, size_t size);

/* ---- Teams ---- */

HALYARD_CPU int nvshmem_team_split_strided(nvshmem_team_t parent_team, int start, int stride,
                                           int size, const nvshmem_team_config_t *config,
                                           long config_mask, nvshmem_team_t *new_team);
HALYARD_CPU int nvshmem_team_split_2d(nvshmem_team_t parent_team, int xrange,
                                      const nvshmem_team_config_t *xaxis_config, long xaxis_mask,
                                      nvshmem_team_t *xaxis_team,
                                      const nvshmem_team_config_t *yaxis_config, long yaxis_mask,
                                      nvshmem_team_t *yaxis_team);
HALYARD_CPU int nvshmemx_team_get_uniqueid(nvshmemx_team_uniqueid_t *uniqueid);
HALYARD_CPU int nvshmemx_team_init(nvshmem_team_t *team, nvshmem_team_config_t *config,
                                   long config_mask, int npes, int pe_idx_in_team);
HALYARD_CPU void nvshmem_team_get_config(nvshmem_team_t team, nvshmem_team_config_t *config);
HALYARD_CPU void nvshmem_team_destroy(nvshmem_team_t team);

/* ---- Queue pairs and regions ---- */

/** The caller frees the array. */
HALYARD_CPU int nvshmemx_qp_create(int num_qps, nvshmemx_qp_handle_t **out_qp_array);

HALYARD_CPU int nvshmemx_region_start(nvshmemx_region_handle_t *handle,
                                      const nvshmemx_region_attrs_t *attrs);
HALYARD_CPU int nvshmemx_region_stop(nvshmemx_region_handle_t handle);

#endif

/* clang-format off */

/* ---- Queries ---- */

HALYARD_NVSHMEM_ANY(int, nvshmem_my_pe, (void), return halyard_state.my_pe)
HALYARD_NVSHMEM_ANY(int, nvshmem_n_pes, (void), return halyard_state.n_pes)
HALYARD_NVSHMEM_ANY(void *, nvshmem_ptr, (const void *ptr, int pe), return halyard::pointer_to(ptr, pe))
HALYARD_NVSHMEM_ANY(__attribute__((__noreturn__)) void, nvshmem_global_exit, (int status),
    halyard::fail(__func__, HALYARD_EXITING, 0, 0, status))

HALYARD_NVSHMEM_COMMON(void, nvshmem_info_get_version, (int *major, int *minor),
    *major = NVSHMEM_MAJOR_VERSION; *minor = NVSHMEM_MINOR_VERSION)
HALYARD_NVSHMEM_COMMON(void, nvshmem_info_get_name, (char *name),
    memcpy(name, NVSHMEM_VENDOR_STRING, sizeof NVSHMEM_VENDOR_STRING))
HALYARD_NVSHMEM_COMMON(void, nvshmemx_vendor_get_version_info, (int *major, int *minor, int *patch),
    *major = NVSHMEM_VENDOR_MAJOR_VERSION; *minor = NVSHMEM_VENDOR_MINOR_VERSION;
    *patch = NVSHMEM_VENDOR_PATCH_VERSION)

/* NULL is NVSHMEM's answer too, wherever a team has no multicast address. */
HALYARD_NVSHMEM_COMMON(void *, nvshmemx_mc_ptr, (nvshmem_team_t team, const void *ptr),
    (void)team; (void)ptr; return NULL)

HALYARD_NVSHMEM_ANY(int, nvshmem_team_my_pe, (nvshmem_team_t team),
    return team == NVSHMEM_TEAM_INVALID ? -1 : HALYARD_NVSHMEM_CORE(team_of, team).me)
HALYARD_NVSHMEM_ANY(int, nvshmem_team_n_pes, (nvshmem_team_t team),
    return team == NVSHMEM_TEAM_INVALID ? -1 : HALYARD_NVSHMEM_CORE(team_of, team).size)
HALYARD_NVSHMEM_ANY(int, nvshmem_team_translate_pe,
    (nvshmem_team_t src_team, int src_pe, nvshmem_team_t dest_team),
    return HALYARD_NVSHMEM_CORE(translate_pe, src_team, src_pe, dest_team))

/* ---- Signals ---- */

#define HALYARD_NVSHMEM_SIGNAL(sig_addr, signal, sig_op, pe)                                       \
    halyard::put_signal<halyard_group>(__func__, SHMEM_CTX_DEFAULT, NULL, NULL, 0, sig_addr,       \
                                       signal, sig_op, pe)

HALYARD_NVSHMEM_ANY(void, nvshmemx_signal_op, (uint64_t *sig_addr, uint64_t signal, int sig_op, int pe),
    HALYARD_NVSHMEM_SIGNAL(sig_addr, signal, sig_op, pe))
HALYARD_NVSHMEM_GROUP(thread, void, nvshmemx_qp_signal_op,
    (uint64_t *sig_addr, uint64_t signal, int sig_op, int pe, nvshmemx_qp_handle_t),
    HALYARD_NVSHMEM_SIGNAL(sig_addr, signal, sig_op, pe))
HALYARD_NVSHMEM_STREAM(void, nvshmemx_signal_op_on_stream,
    (uint64_t *sig_addr, uint64_t signal, int sig_op, int pe, struct CUstream_st *stream),
    (sig_addr, signal, sig_op, pe, stream))
HALYARD_NVSHMEM_COMMON(void, nvshmemx_signal_counted_reset, (uint64_t *sig_addr),
    nvshmemx_signal_op(sig_addr, 0, NVSHMEM_SIGNAL_SET, nvshmem_my_pe()))

/* NVSHMEM has dropped this one, but PETSc calls it. */
HALYARD_NVSHMEM_COMMON(void, nvshmemx_uint64_signal, (uint64_t *dest, uint64_t value, int pe),
    nvshmemx_signal_op(dest, value, NVSHMEM_SIGNAL_SET, pe))

/* ---- Atomics on a half ---- */

#if defined(__clang__) && defined(__cplusplus)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
#endif
HALYARD_NVSHMEM_ANY(struct __half, nvshmem_half_atomic_fetch, (const struct __half *source, int pe),
    return HALYARD_NVSHMEM_CORE(half_atomic, HALYARD_ATOMIC_FETCH, source, __ushort_as_half(0), pe))
HALYARD_NVSHMEM_ANY(struct __half, nvshmem_half_atomic_swap,
    (struct __half *dest, struct __half value, int pe),
    return HALYARD_NVSHMEM_CORE(half_atomic, HALYARD_ATOMIC_SET, dest, value, pe))
HALYARD_NVSHMEM_ANY(struct __half, nvshmemx_half_atomic_fetch_add,
    (struct __half *dest, struct __half value, int pe),
    return HALYARD_NVSHMEM_CORE(half_atomic, HALYARD_ATOMIC_ADD_FLOATING, dest, value, pe))
HALYARD_NVSHMEM_COMMON(void, nvshmem_half_atomic_set, (struct __half *dest, struct __half value, int pe),
    (void)nvshmem_half_atomic_swap(dest, value, pe))
HALYARD_NVSHMEM_COMMON(void, nvshmemx_half_atomic_add, (struct __half *dest, struct __half value, int pe),
    (void)nvshmemx_half_atomic_fetch_add(dest, value, pe))
#if defined(__clang__) && defined(__cplusplus)
#pragma clang diagnostic pop
#endif

/* ---- Ordering. A flush is a quiet, and so is the quiet of any queue pairs. ---- */

#define HALYARD_NVSHMEM_QPS (int, nvshmemx_qp_handle_t *, int)
#define HALYARD_NVSHMEM_QUIET halyard::nvshmem::order<halyard_group>(true)
#define HALYARD_NVSHMEM_FENCE halyard::nvshmem::order<halyard_group>(false)

HALYARD_NVSHMEM_ANY(void, nvshmem_quiet, (void), HALYARD_NVSHMEM_QUIET)
HALYARD_NVSHMEM_ANY(void, nvshmem_fence, (void), HALYARD_NVSHMEM_FENCE)
HALYARD_NVSHMEM_COMMON(void, nvshmemx_flush, (void), nvshmem_quiet())
HALYARD_NVSHMEM_GROUPS(void, nvshmemx_quiet, (void), HALYARD_NVSHMEM_QUIET)
HALYARD_NVSHMEM_GROUPS(void, nvshmemx_fence, (void), HALYARD_NVSHMEM_FENCE)
HALYARD_NVSHMEM_GROUPS(void, nvshmemx_flush, (void), HALYARD_NVSHMEM_QUIET)
HALYARD_NVSHMEM_GROUP(thread, void, nvshmemx_qp_quiet, HALYARD_NVSHMEM_QPS, HALYARD_NVSHMEM_QUIET)
HALYARD_NVSHMEM_GROUP(thread, void, nvshmemx_qp_fence, HALYARD_NVSHMEM_QPS, HALYARD_NVSHMEM_FENCE)
HALYARD_NVSHMEM_GROUPS(void, nvshmemx_qp_quiet, HALYARD_NVSHMEM_QPS, HALYARD_NVSHMEM_QUIET)
HALYARD_NVSHMEM_GROUPS(void, nvshmemx_qp_fence, HALYARD_NVSHMEM_QPS, HALYARD_NVSHMEM_FENCE)
HALYARD_NVSHMEM_STREAM(void, nvshmemx_quiet_on_stream, (struct CUstream_st *stream), (stream))
HALYARD_NVSHMEM_STREAM(void, nvshmemx_flush_on_stream, (struct CUstream_st *stream), (stream))

/* ---- Collectives ---- */

#define HALYARD_NVSHMEM_TEAM_STREAM (nvshmem_team_t team, struct CUstream_st *stream)

HALYARD_NVSHMEM_ANY(void, nvshmem_barrier_all, (void), HALYARD_NVSHMEM_CORE(barrier, NVSHMEM_TEAM_WORLD))
HALYARD_NVSHMEM_GROUPS(void, nvshmemx_barrier_all, (void), HALYARD_NVSHMEM_CORE(barrier, NVSHMEM_TEAM_WORLD))
HALYARD_NVSHMEM_ANY(int, nvshmem_barrier, (nvshmem_team_t team),
    HALYARD_NVSHMEM_CORE(barrier, team); return 0)
HALYARD_NVSHMEM_GROUPS(int, nvshmemx_barrier, (nvshmem_team_t team),
    HALYARD_NVSHMEM_CORE(barrier, team); return 0)
HALYARD_NVSHMEM_GROUP(warpgroup, int, nvshmemx_barrier_warpgroup, (nvshmem_team_t team),
    HALYARD_NVSHMEM_CORE(barrier, team); return 0)
HALYARD_NVSHMEM_STREAM(void, nvshmemx_barrier_all_on_stream, (struct CUstream_st *stream), (stream))
HALYARD_NVSHMEM_STREAM(void, nvshmemx_sync_all_on_stream, (struct CUstream_st *stream), (stream))
HALYARD_NVSHMEM_STREAM(int, nvshmemx_barrier_on_stream, HALYARD_NVSHMEM_TEAM_STREAM, (team, stream))
HALYARD_NVSHMEM_STREAM(int, nvshmemx_team_sync_on_stream, HALYARD_NVSHMEM_TEAM_STREAM, (team, stream))

#define nvshmem_sync nvshmem_team_sync
#define nvshmemx_sync_warp nvshmemx_team_sync_warp
#define nvshmemx_sync_block nvshmemx_team_sync_block
#define nvshmemx_sync_on_stream nvshmemx_team_sync_on_stream

HALYARD_NVSHMEM_GROUP(block, int, nvshmemx_double2_maxloc_reduce_block,
    (nvshmem_team_t team, double2 *dest, const double2 *source, size_t nreduce),
    HALYARD_NVSHMEM_CORE(maxloc, team, dest, source, nreduce); return 0)

/* ---- Hints, which change nothing. So no region's hints are ever in effect. ---- */

#define HALYARD_NVSHMEM_REGION_START                                                               \
    if (!handle || (attrs && attrs->hints > NVSHMEMX_REGION_HINT_BATCH_RMA))                       \
        return NVSHMEMX_ERROR_INVALID_VALUE;                                                       \
    *handle = 1;                                                                                   \
    return NVSHMEMX_SUCCESS
#define HALYARD_NVSHMEM_REGION_STOP return handle == 1 ? NVSHMEMX_SUCCESS : NVSHMEMX_ERROR_INVALID_VALUE

HALYARD_NVSHMEM_GROUP(block, int, nvshmemx_region_start_block,
    (nvshmemx_region_handle_t *handle, const nvshmemx_region_attrs_t *attrs),
    halyard_group::sync(); HALYARD_NVSHMEM_REGION_START)
HALYARD_NVSHMEM_GROUP(block, int, nvshmemx_region_stop_block, (nvshmemx_region_handle_t handle),
    halyard_group::sync(); HALYARD_NVSHMEM_REGION_STOP)
HALYARD_NVSHMEM_COMMON(int, nvshmemx_region_is_active, (uint32_t hints, int *active),
    if (!active || hints > NVSHMEMX_REGION_HINT_BATCH_RMA)
        return NVSHMEMX_ERROR_INVALID_VALUE;
    *active = 0;
    return NVSHMEMX_SUCCESS)

/* These are NVSHMEM's amounts, by which programs also lay out their own shared memory. */
HALYARD_NVSHMEM_COMMON(int, nvshmemx_ask_smem, (nvshmemx_smem_amount_t amount),
    return amount == NVSHMEMX_SMEM_BARRIERS_ONLY ? 1152 : amount == NVSHMEMX_SMEM_MINIMUM ? 32768 : 65536)
HALYARD_NVSHMEM_GROUP(block, void, nvshmemx_give_smem, (void *, size_t), return)
HALYARD_NVSHMEM_GROUP(block, void, nvshmemx_release_smem, (void), return)

/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
