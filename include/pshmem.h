/*
 * The profiling interface. Every routine of shmem.h has a twin with a `p` in front, which does the
 * same. A profiler defines shmem_NAME, and calls pshmem_NAME from it. The library never calls its
 * own public names, and kernels' calls cannot be intercepted.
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

#define HALYARD_TWIN(name) HALYARD_CPU __typeof__(name) p##name;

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

HALYARD_TWIN(shmem_init) HALYARD_TWIN(shmem_init_thread) HALYARD_TWIN(shmem_finalize)
HALYARD_TWIN(shmem_query_initialized) HALYARD_TWIN(shmem_query_thread)
HALYARD_TWIN(shmem_info_get_version) HALYARD_TWIN(shmem_info_get_name)
HALYARD_TWIN(shmem_my_pe) HALYARD_TWIN(shmem_n_pes) HALYARD_TWIN(shmem_pe_accessible)
HALYARD_TWIN(shmem_addr_accessible) HALYARD_TWIN(shmem_ptr) HALYARD_TWIN(shmem_pcontrol)

HALYARD_TWIN(shmem_malloc) HALYARD_TWIN(shmem_malloc_with_hints) HALYARD_TWIN(shmem_calloc)
HALYARD_TWIN(shmem_align) HALYARD_TWIN(shmem_realloc) HALYARD_TWIN(shmem_free)

HALYARD_TWIN(shmem_team_my_pe) HALYARD_TWIN(shmem_team_n_pes)
HALYARD_TWIN(shmem_team_split_strided) HALYARD_TWIN(shmem_team_split_2d)
HALYARD_TWIN(shmem_team_destroy) HALYARD_TWIN(shmem_team_get_config)
HALYARD_TWIN(shmem_team_translate_pe) HALYARD_TWIN(shmem_team_ptr)

HALYARD_TWIN(shmem_ctx_create) HALYARD_TWIN(shmem_team_create_ctx) HALYARD_TWIN(shmem_ctx_destroy)
HALYARD_TWIN(shmem_ctx_get_team) HALYARD_TWIN(shmem_ctx_session_start)
HALYARD_TWIN(shmem_ctx_session_stop)

HALYARD_TWIN(shmem_signal_wait_until) HALYARD_TWIN(shmem_signal_fetch)
HALYARD_TWIN(shmem_set_lock) HALYARD_TWIN(shmem_test_lock) HALYARD_TWIN(shmem_clear_lock)
HALYARD_TWIN(shmem_fence) HALYARD_TWIN(shmem_ctx_fence) HALYARD_TWIN(shmem_quiet)
HALYARD_TWIN(shmem_ctx_quiet) HALYARD_TWIN(shmem_pe_quiet) HALYARD_TWIN(shmem_ctx_pe_quiet)
HALYARD_TWIN(shmem_barrier_all) HALYARD_TWIN(shmem_sync_all) HALYARD_TWIN(shmem_team_sync)

HALYARD_TWIN(start_pes) HALYARD_TWIN(_my_pe) HALYARD_TWIN(_num_pes)
HALYARD_TWIN(shmalloc) HALYARD_TWIN(shmemalign) HALYARD_TWIN(shrealloc) HALYARD_TWIN(shfree)
HALYARD_TWIN(shmem_set_cache_inv) HALYARD_TWIN(shmem_clear_cache_inv)
HALYARD_TWIN(shmem_set_cache_line_inv) HALYARD_TWIN(shmem_clear_cache_line_inv)
HALYARD_TWIN(shmem_udcflush) HALYARD_TWIN(shmem_udcflush_line)

HALYARD_CPU int pmy_pe(void);
HALYARD_CPU int pnum_pes(void);
HALYARD_CPU __attribute__((__noreturn__)) void pshmem_global_exit(int status);
HALYARD_CPU __attribute__((__noreturn__)) void pglobalexit(int status);
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
