/*
 * The profiling interface. Every routine of shmem.h also has a profiling name, with a `p` in front.
 * A profiler defines shmem_NAME, and calls pshmem_NAME from it. The library never calls its own
 * public names, and kernels' calls cannot be intercepted.
 *
 * To define one of the functions whose names are also generic, write it in parentheses:
 * void (shmem_wait_until)(long *ivar, int cmp, long cmp_value).
 */
#ifndef HALYARD_PSHMEM_H
#define HALYARD_PSHMEM_H

#include <shmem.h>

#undef HALYARD_UNVOLATILE
#define HALYARD_UNVOLATILE(type, pointer) pointer

#undef HALYARD_DECLARE
#define HALYARD_DECLARE(where, result, name, ...) HALYARD_CPU result pshmem_##name(__VA_ARGS__);

#define HALYARD_PROFILING_NAME(name) HALYARD_CPU __typeof__(name) p##name;

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
HALYARD_RMA_ROUTINES
HALYARD_ATOMIC_ROUTINES
HALYARD_WAIT_ROUTINES
HALYARD_COLLECTIVE_ROUTINES
HALYARD_OLD_ATOMIC_ROUTINES
HALYARD_OLD_WAIT_ROUTINES
HALYARD_OLD_COLLECTIVE_ROUTINES

HALYARD_PROFILING_NAME(shmem_init) HALYARD_PROFILING_NAME(shmem_init_thread)
HALYARD_PROFILING_NAME(shmem_finalize) HALYARD_PROFILING_NAME(shmem_query_initialized)
HALYARD_PROFILING_NAME(shmem_query_thread) HALYARD_PROFILING_NAME(shmem_info_get_version)
HALYARD_PROFILING_NAME(shmem_info_get_name) HALYARD_PROFILING_NAME(shmem_my_pe)
HALYARD_PROFILING_NAME(shmem_n_pes) HALYARD_PROFILING_NAME(shmem_pe_accessible)
HALYARD_PROFILING_NAME(shmem_addr_accessible) HALYARD_PROFILING_NAME(shmem_ptr)
HALYARD_PROFILING_NAME(shmem_pcontrol)

HALYARD_PROFILING_NAME(shmem_malloc) HALYARD_PROFILING_NAME(shmem_malloc_with_hints)
HALYARD_PROFILING_NAME(shmem_calloc) HALYARD_PROFILING_NAME(shmem_align)
HALYARD_PROFILING_NAME(shmem_realloc) HALYARD_PROFILING_NAME(shmem_free)

HALYARD_PROFILING_NAME(shmem_team_my_pe) HALYARD_PROFILING_NAME(shmem_team_n_pes)
HALYARD_PROFILING_NAME(shmem_team_split_strided) HALYARD_PROFILING_NAME(shmem_team_split_2d)
HALYARD_PROFILING_NAME(shmem_team_destroy) HALYARD_PROFILING_NAME(shmem_team_get_config)
HALYARD_PROFILING_NAME(shmem_team_translate_pe) HALYARD_PROFILING_NAME(shmem_team_ptr)

HALYARD_PROFILING_NAME(shmem_ctx_create) HALYARD_PROFILING_NAME(shmem_team_create_ctx)
HALYARD_PROFILING_NAME(shmem_ctx_destroy) HALYARD_PROFILING_NAME(shmem_ctx_get_team)
HALYARD_PROFILING_NAME(shmem_ctx_session_start) HALYARD_PROFILING_NAME(shmem_ctx_session_stop)

HALYARD_PROFILING_NAME(shmem_signal_wait_until) HALYARD_PROFILING_NAME(shmem_signal_fetch)
HALYARD_PROFILING_NAME(shmem_set_lock) HALYARD_PROFILING_NAME(shmem_test_lock)
HALYARD_PROFILING_NAME(shmem_clear_lock) HALYARD_PROFILING_NAME(shmem_fence)
HALYARD_PROFILING_NAME(shmem_ctx_fence) HALYARD_PROFILING_NAME(shmem_quiet)
HALYARD_PROFILING_NAME(shmem_ctx_quiet) HALYARD_PROFILING_NAME(shmem_pe_quiet)
HALYARD_PROFILING_NAME(shmem_ctx_pe_quiet) HALYARD_PROFILING_NAME(shmem_barrier_all)
HALYARD_PROFILING_NAME(shmem_sync_all) HALYARD_PROFILING_NAME(shmem_team_sync)

HALYARD_PROFILING_NAME(start_pes) HALYARD_PROFILING_NAME(_my_pe) HALYARD_PROFILING_NAME(_num_pes)
HALYARD_PROFILING_NAME(shmalloc) HALYARD_PROFILING_NAME(shmemalign)
HALYARD_PROFILING_NAME(shrealloc) HALYARD_PROFILING_NAME(shfree)
HALYARD_PROFILING_NAME(shmem_set_cache_inv) HALYARD_PROFILING_NAME(shmem_clear_cache_inv)
HALYARD_PROFILING_NAME(shmem_set_cache_line_inv) HALYARD_PROFILING_NAME(shmem_clear_cache_line_inv)
HALYARD_PROFILING_NAME(shmem_udcflush) HALYARD_PROFILING_NAME(shmem_udcflush_line)

HALYARD_CPU int pmy_pe(void);
HALYARD_CPU int pnum_pes(void);
HALYARD_CPU __attribute__((__noreturn__)) void pshmem_global_exit(int status);
HALYARD_CPU __attribute__((__noreturn__)) void pglobalexit(int status);
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
