/*
 * OpenSHMEM 1.6. Extensions (GPU memory, streams, warps, blocks) are in shmemx.h, and the names
 * that the standard has deprecated or dropped in halyard/deprecated.h, which this header includes.
 *
 * A routine marked HALYARD_ANY can be called from a CPU thread and, in a .cu file, from a kernel's
 * thread; one marked HALYARD_CPU only from a CPU thread. Typed families are declared once and
 * expanded over the tables in halyard/types.h: shmem_TYPE_put, written name##_put below, stands for
 * shmem_int_put, shmem_long_put and so on. In C11 and C++ the type can be left out: shmem_put.
 *
 * Kernels have every type but long double. Puts, gets and collectives also take CUDA's `half` and
 * `bfloat16`, whose headers the program includes itself.
 *
 * Unless a comment says otherwise, a bad argument (a PE out of range, an address that is not
 * symmetric, a dead handle) or a call outside shmem_init ... shmem_finalize ends the job with a
 * message. Transfers of no elements are legal, also with null pointers.
 */
#ifndef HALYARD_SHMEM_H
#define HALYARD_SHMEM_H

/* This has the handles of teams and contexts, the comparisons and the signal operators. */
#include <halyard/constants.h>

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "Halyard"

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

#define SHMEM_CTX_SERIALIZED (1L << 0)
#define SHMEM_CTX_PRIVATE (1L << 1)
#define SHMEM_CTX_NOSTORE (1L << 2)

#define SHMEM_CTX_SESSION_BATCH (1L << 0)     /* An option. */
#define SHMEM_CTX_SESSION_TOTAL_OPS (1L << 0) /* A mask. */
#define SHMEM_TEAM_NUM_CONTEXTS (1L << 0)     /* A mask. */

#define SHMEM_MALLOC_ATOMICS_REMOTE (1L << 0)
#define SHMEM_MALLOC_SIGNAL_REMOTE (1L << 1)

/* A mask names the fields that count. With a mask of 0, the pointer to one may be NULL. */
typedef struct {
    int num_contexts; /* Only recorded: a team can have any number. */
} shmem_team_config_t;

typedef struct {
    size_t total_ops;
} shmem_ctx_session_config_t;

/*
 * Each takes (result, name, parameters...). A _ROUTINE declares shmem_NAME. A _FORM also declares
 * shmem_ctx_NAME, which takes a context first and numbers PEs as that context's team does.
 */
#define HALYARD_DECLARE(where, result, name, ...) where result shmem_##name(__VA_ARGS__);
#define HALYARD_WITH_CTX(where, result, name, ...)    \
    HALYARD_DECLARE(where, result, name, __VA_ARGS__) \
    HALYARD_DECLARE(where, result, ctx_##name, shmem_ctx_t ctx, __VA_ARGS__)
#define HALYARD_ANY_ROUTINE(...) HALYARD_DECLARE(HALYARD_ANY, __VA_ARGS__)
#define HALYARD_CPU_ROUTINE(...) HALYARD_DECLARE(HALYARD_CPU, __VA_ARGS__)
#define HALYARD_ANY_FORM(...) HALYARD_WITH_CTX(HALYARD_ANY, __VA_ARGS__)
#define HALYARD_CPU_FORM(...) HALYARD_WITH_CTX(HALYARD_CPU, __VA_ARGS__)

/* Routines that pass a half by value. For the GPU they are templates, declared where defined. */
#if defined(__CUDA_ARCH__)
#define HALYARD_HALF_FORM(...)
#elif defined(__clang__) && defined(__cplusplus)
#define HALYARD_HALF_FORM(...)                                          \
    _Pragma("clang diagnostic push")                                    \
        _Pragma("clang diagnostic ignored \"-Wreturn-type-c-linkage\"") \
            HALYARD_ANY_FORM(__VA_ARGS__) _Pragma("clang diagnostic pop")
#else
#define HALYARD_HALF_FORM(...) HALYARD_ANY_FORM(__VA_ARGS__)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Starting and ending ---- */

/**
 * Start the library. Collective. Calls nest: each needs its own shmem_finalize.
 *
 * If the program holds CUDA code that includes this header, and there is a GPU, this attaches it.
 */
HALYARD_CPU void shmem_init(void);

/** As shmem_init. `*provided` is always SHMEM_THREAD_MULTIPLE. Returns 0. */
HALYARD_CPU int shmem_init_thread(int requested, int *provided);

/**
 * A barrier; the outermost call then frees every heap, team and context. Collective.
 *
 * Kernels and stream work that use the library must have finished.
 */
HALYARD_CPU void shmem_finalize(void);

/** End every PE; the launcher returns `status`. Not collective. A kernel's skips atexit. */
HALYARD_ANY __attribute__((__noreturn__)) void shmem_global_exit(int status);

/** These four can be called at any time. `name` must hold SHMEM_MAX_NAME_LEN characters. */
HALYARD_CPU void shmem_query_initialized(int *initialized);
HALYARD_CPU void shmem_query_thread(int *provided);
HALYARD_ANY void shmem_info_get_version(int *major, int *minor);
HALYARD_ANY void shmem_info_get_name(char *name);

/** The caller's number, from 0, and the number of PEs. */
HALYARD_ANY int shmem_my_pe(void);
HALYARD_ANY int shmem_n_pes(void);

/** 1 if the caller can reach `pe` (and its symmetric `addr`), else 0. */
HALYARD_ANY int shmem_pe_accessible(int pe);
HALYARD_ANY int shmem_addr_accessible(const void *addr, int pe);

/**
 * The address at which the caller can load and store `dest` of `pe`, or NULL if there is none.
 *
 * A CPU gets NULL for GPU memory, and a kernel for anything but the GPU and pinned heaps. Both
 * get NULL for a PE on another node.
 */
HALYARD_ANY void *shmem_ptr(const void *dest, int pe);

/** For profilers (see pshmem.h). Under oshrun --profile, 0 stops the counting and 1 resumes it. */
HALYARD_CPU void shmem_pcontrol(int level, ...);

/* ---- Symmetric memory ---- */

/**
 * Allocate from the host heap. Collective, with the same arguments on all PEs; ends in a barrier.
 *
 * If the heap, the machine or its cgroup lacks the memory, all get NULL and one prints why. A size
 * of 0 gives NULL and no barrier. All memory suits atomics and signals, so `hints` changes nothing.
 * An alignment that is no power of two also gives NULL on all PEs, and one prints why.
 */
HALYARD_CPU void *shmem_malloc(size_t size);
HALYARD_CPU void *shmem_malloc_with_hints(size_t size, long hints);
HALYARD_CPU void *shmem_calloc(size_t count, size_t size);
HALYARD_CPU void *shmem_align(size_t alignment, size_t size);

/** Resize a block of any space, within that space. On failure: NULL, and the block is kept. */
HALYARD_CPU void *shmem_realloc(void *ptr, size_t size);

/** Free a block of any space. Collective; begins with a barrier unless `ptr` is NULL. */
HALYARD_CPU void shmem_free(void *ptr);

/* ---- Teams ----
 * Kernels and streams can use the predefined teams, and 2046 more of each PE's at a time. */

/** The caller's number in `team`, and the team's size; -1 for SHMEM_TEAM_INVALID. */
HALYARD_ANY int shmem_team_my_pe(shmem_team_t team);
HALYARD_ANY int shmem_team_n_pes(shmem_team_t team);

/**
 * Make a team of the PEs start, start + stride, ... of `parent_team`, `size` in all, in that order.
 *
 * Collective on the parent. Its other PEs get SHMEM_TEAM_INVALID and 0. If the parent is
 * SHMEM_TEAM_INVALID or lacks one of those PEs, or memory runs out, all get that and nonzero.
 */
HALYARD_CPU int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, int size,
                                         const shmem_team_config_t *config, long config_mask,
                                         shmem_team_t *new_team);

/**
 * Lay `parent_team` out in rows of `xrange` PEs, of which the last may be short. Each PE gets its
 * row as `xaxis_team` and its column as `yaxis_team`. Collective, and fails, as above.
 */
HALYARD_CPU int shmem_team_split_2d(shmem_team_t parent_team, int xrange,
                                    const shmem_team_config_t *xaxis_config, long xaxis_mask,
                                    shmem_team_t *xaxis_team,
                                    const shmem_team_config_t *yaxis_config, long yaxis_mask,
                                    shmem_team_t *yaxis_team);

/**
 * Destroy a team and its contexts. Collective on it. Does nothing for SHMEM_TEAM_INVALID.
 *
 * The caller's kernels and stream work that use the team must have finished.
 */
HALYARD_CPU void shmem_team_destroy(shmem_team_t team);

/** Fill the fields that `config_mask` names. Returns 0, or nonzero for SHMEM_TEAM_INVALID. */
HALYARD_ANY int shmem_team_get_config(shmem_team_t team, long config_mask,
                                      shmem_team_config_t *config);

/** The number in `dest_team` of PE `src_pe` of `src_team`, or -1 unless it is in both. */
HALYARD_ANY int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team);

/** shmem_ptr for PE `pe` of `team`. NULL for SHMEM_TEAM_INVALID. */
HALYARD_ANY void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe);

/* ---- Contexts ---- */

/**
 * Make a context on SHMEM_TEAM_WORLD, or on `team`. `options` is 0 or an OR of
 * SHMEM_CTX_SERIALIZED, _PRIVATE and _NOSTORE. Local. Returns 0, or nonzero and SHMEM_CTX_INVALID.
 */
HALYARD_CPU int shmem_ctx_create(long options, shmem_ctx_t *ctx);
HALYARD_CPU int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t *ctx);

/** Quiet a context and destroy it. Does nothing for SHMEM_CTX_INVALID. */
HALYARD_CPU void shmem_ctx_destroy(shmem_ctx_t ctx);

/** The team of `ctx`, and 0; for SHMEM_CTX_INVALID, SHMEM_TEAM_INVALID and nonzero. */
HALYARD_ANY int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team);

/** Bracket a batch of operations. These are hints, which change nothing. */
HALYARD_ANY void shmem_ctx_session_start(shmem_ctx_t ctx, long options,
                                         const shmem_ctx_session_config_t *config,
                                         long config_mask);
HALYARD_ANY void shmem_ctx_session_stop(shmem_ctx_t ctx);

/* ---- Puts and gets ---- */

/**
 * shmem_TYPE_put, shmem_putSIZE, shmem_putmem: copy local `source` to symmetric `dest` on `pe`.
 * On return `source` can be reused; delivery is certain after shmem_quiet.
 *
 * shmem_TYPE_get, shmem_getSIZE, shmem_getmem: copy symmetric `source` on `pe` to local `dest`.
 * On return the data is there.
 *
 * shmem_TYPE_put_signal, shmem_putSIZE_signal, shmem_putmem_signal: a put, then an update of
 * symmetric `sig_addr` on `pe` by `sig_op` (SHMEM_SIGNAL_SET or _ADD) that never overtakes this
 * put's data. With no elements it still signals.
 *
 * shmem_TYPE_put_nbi, shmem_TYPE_get_nbi, shmem_TYPE_put_signal_nbi, and those of SIZE and mem: the
 * same, but the local buffer is in use until shmem_quiet.
 *
 * A CPU's local buffer is host memory, or GPU memory when the symmetric one is. A kernel's is
 * anything it can address.
 */
/* clang-format off */
#define HALYARD_DECLARE_TRANSFERS(FORM, put, get, type)                                           \
    FORM(void, put, type *dest, const type *source, size_t nelems, int pe)                        \
    FORM(void, put##_nbi, type *dest, const type *source, size_t nelems, int pe)                  \
    FORM(void, get, type *dest, const type *source, size_t nelems, int pe)                        \
    FORM(void, get##_nbi, type *dest, const type *source, size_t nelems, int pe)                  \
    FORM(void, put##_signal, type *dest, const type *source, size_t nelems,                       \
         uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)                                 \
    FORM(void, put##_signal_nbi, type *dest, const type *source, size_t nelems,                   \
         uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)

/** shmem_TYPE_p, shmem_TYPE_g: put and get one element, by value. */
#define HALYARD_DECLARE_ELEMENTS(FORM, p, g, type)                                                \
    FORM(void, p, type *dest, type value, int pe)                                                 \
    FORM(type, g, const type *source, int pe)

#define HALYARD_DECLARE_SIZED_RMA(name, bytes)                                                    \
    HALYARD_DECLARE_TRANSFERS(HALYARD_ANY_FORM, put##name, get##name, void)

/**
 * shmem_TYPE_iput, shmem_TYPE_iget, shmem_iputSIZE, shmem_igetSIZE: put or get elements that lie
 * `sst` elements apart in `source` and `dst` apart in `dest`. Strides are at least 1.
 *
 * shmem_TYPE_ibput, shmem_TYPE_ibget, shmem_ibputSIZE, shmem_ibgetSIZE: the same for `nblocks`
 * blocks of `bsize` elements. Strides still count elements, and are at least `bsize`.
 */
#define HALYARD_DECLARE_STRIDED(FORM, name, type)                                                 \
    FORM(void, name, type *dest, const type *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, \
         int pe)
#define HALYARD_DECLARE_BLOCK_STRIDED(FORM, name, type)                                           \
    FORM(void, name, type *dest, const type *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,  \
         size_t nblocks, int pe)
#define HALYARD_DECLARE_STRIDES(FORM, put, get, block_put, block_get, type)                       \
    HALYARD_DECLARE_STRIDED(FORM, put, type) HALYARD_DECLARE_BLOCK_STRIDED(FORM, block_put, type) \
    HALYARD_DECLARE_STRIDED(FORM, get, type) HALYARD_DECLARE_BLOCK_STRIDED(FORM, block_get, type)

#define HALYARD_DECLARE_COPIES(FORM, prefix, type)                                                \
    HALYARD_DECLARE_TRANSFERS(FORM, prefix##put, prefix##get, type)                               \
    HALYARD_DECLARE_STRIDES(FORM, prefix##iput, prefix##iget, prefix##ibput, prefix##ibget, type)
#define HALYARD_DECLARE_RMA(name, type)                                                           \
    HALYARD_DECLARE_COPIES(HALYARD_ANY_FORM, name##_, type)                                       \
    HALYARD_DECLARE_ELEMENTS(HALYARD_ANY_FORM, name##_p, name##_g, type)
#define HALYARD_DECLARE_HALF_RMA(name, type)                                                      \
    HALYARD_DECLARE_COPIES(HALYARD_ANY_FORM, name##_, type)                                       \
    HALYARD_DECLARE_ELEMENTS(HALYARD_HALF_FORM, name##_p, name##_g, type)
#define HALYARD_DECLARE_CPU_RMA(name, type)                                                       \
    HALYARD_DECLARE_COPIES(HALYARD_CPU_FORM, name##_, type)                                       \
    HALYARD_DECLARE_ELEMENTS(HALYARD_CPU_FORM, name##_p, name##_g, type)
#define HALYARD_DECLARE_SIZED_STRIDED_RMA(name, bytes)                                            \
    HALYARD_DECLARE_STRIDES(HALYARD_ANY_FORM, iput##name, iget##name, ibput##name, ibget##name,   \
                            void)

#define HALYARD_RMA_ROUTINES                                                                      \
    HALYARD_GPU_RMA_TYPES(HALYARD_DECLARE_RMA)                                                    \
    HALYARD_HALF_TYPES(HALYARD_DECLARE_HALF_RMA)                                                  \
    HALYARD_CPU_ONLY_RMA_TYPES(HALYARD_DECLARE_CPU_RMA)                                           \
    HALYARD_RMA_SIZES(HALYARD_DECLARE_SIZED_RMA)                                                  \
    HALYARD_STRIDED_SIZES(HALYARD_DECLARE_SIZED_STRIDED_RMA)
HALYARD_RMA_ROUTINES

/* ---- Atomics ----
 * Each updates symmetric `dest` on `pe`, which is aligned for its type, in one step. Fetching forms
 * give the old value, and have _nbi forms that give it in `*fetch`, by the next shmem_quiet.
 *
 * An atomic runs where its memory lives, so those of CPUs, streams and kernels exclude each other,
 * whichever nodes they come from. */

#define HALYARD_DECLARE_UPDATE(FORM, update, fetch_update, type)                                  \
    FORM(void, update, type *dest, type value, int pe)                                            \
    FORM(type, fetch_update, type *dest, type value, int pe)                                      \
    FORM(void, fetch_update##_nbi, type *fetch, type *dest, type value, int pe)

/** shmem_TYPE_atomic_fetch, shmem_TYPE_atomic_set, shmem_TYPE_atomic_swap: read, write, or both. */
#define HALYARD_DECLARE_EXTENDED_AMO(name, type)                                                  \
    HALYARD_ANY_FORM(type, name##_atomic_fetch, const type *source, int pe)                       \
    HALYARD_ANY_FORM(void, name##_atomic_fetch_nbi, type *fetch, const type *source, int pe)      \
    HALYARD_DECLARE_UPDATE(HALYARD_ANY_FORM, name##_atomic_set, name##_atomic_swap, type)

/**
 * shmem_TYPE_atomic_add, shmem_TYPE_atomic_fetch_add: add `value`, wrapping on overflow.
 * shmem_TYPE_atomic_inc, shmem_TYPE_atomic_fetch_inc: add 1.
 * shmem_TYPE_atomic_compare_swap: write `value` if `dest` equals `cond`, and fetch in any case.
 */
#define HALYARD_DECLARE_STANDARD_AMO(name, type)                                                  \
    HALYARD_DECLARE_UPDATE(HALYARD_ANY_FORM, name##_atomic_add, name##_atomic_fetch_add, type)    \
    HALYARD_ANY_FORM(void, name##_atomic_inc, type *dest, int pe)                                 \
    HALYARD_ANY_FORM(type, name##_atomic_fetch_inc, type *dest, int pe)                           \
    HALYARD_ANY_FORM(void, name##_atomic_fetch_inc_nbi, type *fetch, type *dest, int pe)          \
    HALYARD_ANY_FORM(type, name##_atomic_compare_swap, type *dest, type cond, type value, int pe) \
    HALYARD_ANY_FORM(void, name##_atomic_compare_swap_nbi, type *fetch, type *dest, type cond,    \
                     type value, int pe)

/** An extension: the adds for float and double. In GPU memory, float's take denormals as 0. */
#define HALYARD_DECLARE_FLOATING_AMO(name, type)                                                  \
    HALYARD_DECLARE_UPDATE(HALYARD_ANY_FORM, name##_atomic_add, name##_atomic_fetch_add, type)

/**
 * shmem_TYPE_atomic_and, shmem_TYPE_atomic_or, shmem_TYPE_atomic_xor, shmem_TYPE_atomic_fetch_and,
 * shmem_TYPE_atomic_fetch_or, shmem_TYPE_atomic_fetch_xor: combine with `value`, bit by bit.
 */
#define HALYARD_DECLARE_BITWISE_AMO(name, type)                                                   \
    HALYARD_DECLARE_UPDATE(HALYARD_ANY_FORM, name##_atomic_and, name##_atomic_fetch_and, type)    \
    HALYARD_DECLARE_UPDATE(HALYARD_ANY_FORM, name##_atomic_or, name##_atomic_fetch_or, type)      \
    HALYARD_DECLARE_UPDATE(HALYARD_ANY_FORM, name##_atomic_xor, name##_atomic_fetch_xor, type)

/** shmem_signal_set, shmem_signal_add: update a signal on `pe`, with no data. */
#define HALYARD_ATOMIC_ROUTINES                                                                   \
    HALYARD_ANY_FORM(void, signal_set, uint64_t *sig_addr, uint64_t signal, int pe)               \
    HALYARD_ANY_FORM(void, signal_add, uint64_t *sig_addr, uint64_t signal, int pe)               \
    HALYARD_EXTENDED_AMO_TYPES(HALYARD_DECLARE_EXTENDED_AMO)                                      \
    HALYARD_STANDARD_AMO_TYPES(HALYARD_DECLARE_STANDARD_AMO)                                      \
    HALYARD_FLOATING_AMO_TYPES(HALYARD_DECLARE_FLOATING_AMO)                                      \
    HALYARD_BITWISE_AMO_TYPES(HALYARD_DECLARE_BITWISE_AMO)
HALYARD_ATOMIC_ROUTINES

/* ---- Waits and tests ----
 * They watch the caller's own symmetric variables, which any put, atomic or store may change. After
 * success, what the updating PE ordered before its update is visible. */

/**
 * shmem_TYPE_wait_until: wait until `*ivar` compares with `cmp_value` as `cmp` (a SHMEM_CMP_
 * constant) says. shmem_TYPE_test polls once, and returns 1 or 0.
 */
#define HALYARD_DECLARE_WAIT(name, type)                                                          \
    HALYARD_ANY_ROUTINE(void, name##_wait_until, type *ivar, int cmp, type cmp_value)             \
    HALYARD_ANY_ROUTINE(int, name##_test, type *ivar, int cmp, type cmp_value)

/**
 * These watch the elements of `ivars` whose `status` is 0, or all if `status` is NULL. With none to
 * watch they return at once. Each has a _vector form, which takes a value for every element.
 *
 * shmem_TYPE_wait_until_all, shmem_TYPE_test_all: all must match, though not at the same moment.
 * The test returns 1 or 0.
 *
 * shmem_TYPE_wait_until_any, shmem_TYPE_test_any: return the index of a match, or SIZE_MAX.
 * Repeated calls come to each match in time.
 *
 * shmem_TYPE_wait_until_some, shmem_TYPE_test_some: write the index of every match to `indices`,
 * and return their number.
 */
#define HALYARD_DECLARE_ARRAY_FORMS(all_result, verb, suffix, type, values)                       \
    HALYARD_ANY_ROUTINE(all_result, verb##_all##suffix, type *ivars, size_t nelems,               \
                        const int *status, int cmp, values)                                       \
    HALYARD_ANY_ROUTINE(size_t, verb##_any##suffix, type *ivars, size_t nelems,                   \
                        const int *status, int cmp, values)                                       \
    HALYARD_ANY_ROUTINE(size_t, verb##_some##suffix, type *ivars, size_t nelems, size_t *indices, \
                        const int *status, int cmp, values)
#define HALYARD_DECLARE_ARRAY_WAITS(name, type)                                                   \
    HALYARD_DECLARE_ARRAY_FORMS(void, name##_wait_until, , type, type cmp_value)                  \
    HALYARD_DECLARE_ARRAY_FORMS(void, name##_wait_until, _vector, type, const type *cmp_values)   \
    HALYARD_DECLARE_ARRAY_FORMS(int, name##_test, , type, type cmp_value)                         \
    HALYARD_DECLARE_ARRAY_FORMS(int, name##_test, _vector, type, const type *cmp_values)

#define HALYARD_WAIT_ROUTINES                                                                     \
    HALYARD_STANDARD_AMO_TYPES(HALYARD_DECLARE_WAIT)                                              \
    HALYARD_STANDARD_AMO_TYPES(HALYARD_DECLARE_ARRAY_WAITS)
HALYARD_WAIT_ROUTINES
/* clang-format on */

/** Wait for a signal as shmem_TYPE_wait_until does, and return the value that matched. */
HALYARD_ANY uint64_t shmem_signal_wait_until(uint64_t *sig_addr, int cmp, uint64_t cmp_value);

/** The present value of the caller's own signal. */
HALYARD_ANY uint64_t shmem_signal_fetch(const uint64_t *sig_addr);

/* ---- Locks ----
 * `lock` is symmetric, and 0 on all PEs before its first use. PEs get it in the order in which they
 * asked, and a holder must not ask again. Kernels and CPUs can share one. */

/** Wait for the lock. */
HALYARD_ANY void shmem_set_lock(long *lock);

/** Take the lock and return 0 if it is free; else return 1. */
HALYARD_ANY int shmem_test_lock(long *lock);

/** Quiet, then release the lock. */
HALYARD_ANY void shmem_clear_lock(long *lock);

/* ---- Ordering ----
 * These do nothing for SHMEM_CTX_INVALID. */

/** Earlier puts, atomics and signals reach each PE before later ones do. */
HALYARD_ANY void shmem_fence(void);
HALYARD_ANY void shmem_ctx_fence(shmem_ctx_t ctx);

/**
 * Complete earlier operations. On a CPU: those of CPU threads, and of kernels and stream work that
 * have finished. In a kernel: those of the calling thread.
 */
HALYARD_ANY void shmem_quiet(void);
HALYARD_ANY void shmem_ctx_quiet(shmem_ctx_t ctx);

/** A quiet that need cover only the operations that target the `npes` PEs listed. */
HALYARD_ANY void shmem_pe_quiet(const int *target_pes, size_t npes);
HALYARD_ANY void shmem_ctx_pe_quiet(shmem_ctx_t ctx, const int *target_pes, size_t npes);

/* ---- Collectives ----
 * All PEs of `team` enter from the same kind of caller: a CPU thread, a stream, or one thread, warp
 * or block of a kernel. CPU threads that enter different collectives end the job with a message.
 *
 * `dest` and `source` are symmetric, but a CPU thread may pass any memory of its own. On return the
 * caller's `dest` is complete and its `source` can be reused; no barrier is needed before or after.
 * Those with a result return 0.
 *
 * In kernels and on streams, they overlap only as the same array in a broadcast, a reduction or a
 * scan, or with `source` as the caller's own part of `dest` in a collect or an fcollect. */

/** Quiet, then wait for all PEs. */
HALYARD_ANY void shmem_barrier_all(void);

/** Wait for all PEs (of `team`) and publish plain stores, with no quiet. Also: shmem_sync(team). */
HALYARD_ANY void shmem_sync_all(void);
HALYARD_ANY int shmem_team_sync(shmem_team_t team);

/**
 * shmem_TYPE_broadcast, shmem_broadcastmem: copy `source` of team PE `PE_root` to `dest` of all,
 * the root too. They may be the same array.
 *
 * shmem_TYPE_fcollect, shmem_fcollectmem: join all PEs' `source` in `dest`, in team order.
 * shmem_TYPE_collect, shmem_collectmem: the same, but each PE has its own `nelems`.
 *
 * shmem_TYPE_alltoall, shmem_alltoallmem: block j of `source` on team PE i becomes block i of
 * `dest` on team PE j. A block has `nelems` elements. shmem_TYPE_alltoalls, shmem_alltoallsmem: the
 * same, with all elements `sst` and `dst` apart.
 */
/* clang-format off */
#define HALYARD_DECLARE_EXCHANGES(ROUTINE, prefix, suffix, type)                                  \
    ROUTINE(int, prefix##broadcast##suffix, shmem_team_t team, type *dest, const type *source,    \
            size_t nelems, int PE_root)                                                           \
    ROUTINE(int, prefix##fcollect##suffix, shmem_team_t team, type *dest, const type *source,     \
            size_t nelems)                                                                        \
    ROUTINE(int, prefix##collect##suffix, shmem_team_t team, type *dest, const type *source,      \
            size_t nelems)                                                                        \
    ROUTINE(int, prefix##alltoall##suffix, shmem_team_t team, type *dest, const type *source,     \
            size_t nelems)                                                                        \
    ROUTINE(int, prefix##alltoalls##suffix, shmem_team_t team, type *dest, const type *source,    \
            ptrdiff_t dst, ptrdiff_t sst, size_t nelems)

/**
 * Reductions set each of the `nreduce` elements of `dest` to that element of `source`, combined
 * over `team`. The two are the same array or do not overlap. Every PE gets the same bits, and so
 * does every run with that placement of PEs. Within a node, terms are combined in team order.
 * Integers wrap on overflow.
 *
 * shmem_TYPE_sum_reduce, shmem_TYPE_prod_reduce, shmem_TYPE_min_reduce, shmem_TYPE_max_reduce,
 * shmem_TYPE_and_reduce, shmem_TYPE_or_reduce, shmem_TYPE_xor_reduce: over all its PEs.
 * shmem_TYPE_sum_inscan: over the PEs up to and including the caller.
 * shmem_TYPE_sum_exscan: over the PEs before the caller; team PE 0 gets 0.
 */
#define HALYARD_REDUCE_PARAMETERS(type)                                                           \
    shmem_team_t team, type *dest, const type *source, size_t nreduce
#define HALYARD_DECLARE_ARITHMETIC(ROUTINE, prefix, type)                                         \
    ROUTINE(int, prefix##sum_reduce, HALYARD_REDUCE_PARAMETERS(type))                             \
    ROUTINE(int, prefix##prod_reduce, HALYARD_REDUCE_PARAMETERS(type))                            \
    ROUTINE(int, prefix##sum_inscan, HALYARD_REDUCE_PARAMETERS(type))                             \
    ROUTINE(int, prefix##sum_exscan, HALYARD_REDUCE_PARAMETERS(type))
#define HALYARD_DECLARE_BITWISE_REDUCTIONS(name, type)                                            \
    HALYARD_ANY_ROUTINE(int, name##_and_reduce, HALYARD_REDUCE_PARAMETERS(type))                  \
    HALYARD_ANY_ROUTINE(int, name##_or_reduce, HALYARD_REDUCE_PARAMETERS(type))                   \
    HALYARD_ANY_ROUTINE(int, name##_xor_reduce, HALYARD_REDUCE_PARAMETERS(type))

#define HALYARD_DECLARE_FOR_REALS(ROUTINE, prefix, type)                                          \
    HALYARD_DECLARE_EXCHANGES(ROUTINE, prefix, , type)                                            \
    HALYARD_DECLARE_ARITHMETIC(ROUTINE, prefix, type)                                             \
    ROUTINE(int, prefix##min_reduce, HALYARD_REDUCE_PARAMETERS(type))                             \
    ROUTINE(int, prefix##max_reduce, HALYARD_REDUCE_PARAMETERS(type))
#define HALYARD_DECLARE_COLLECTIVES(name, type)                                                   \
    HALYARD_DECLARE_FOR_REALS(HALYARD_ANY_ROUTINE, name##_, type)
#define HALYARD_DECLARE_CPU_COLLECTIVES(name, type)                                               \
    HALYARD_DECLARE_FOR_REALS(HALYARD_CPU_ROUTINE, name##_, type)
#define HALYARD_DECLARE_COMPLEX_COLLECTIVES(name, type)                                           \
    HALYARD_DECLARE_ARITHMETIC(HALYARD_ANY_ROUTINE, name##_, type)

#define HALYARD_COLLECTIVE_ROUTINES                                                               \
    HALYARD_GPU_RMA_TYPES(HALYARD_DECLARE_COLLECTIVES)                                            \
    HALYARD_HALF_TYPES(HALYARD_DECLARE_COLLECTIVES)                                               \
    HALYARD_CPU_ONLY_RMA_TYPES(HALYARD_DECLARE_CPU_COLLECTIVES)                                   \
    HALYARD_DECLARE_EXCHANGES(HALYARD_ANY_ROUTINE, , mem, void)                                   \
    HALYARD_COMPLEX_TYPES(HALYARD_DECLARE_COMPLEX_COLLECTIVES)                                    \
    HALYARD_BITWISE_REDUCE_TYPES(HALYARD_DECLARE_BITWISE_REDUCTIONS)
HALYARD_COLLECTIVE_ROUTINES
/* clang-format on */

#ifdef __cplusplus
}
#endif

#include <halyard/deprecated.h>
#include <halyard/interface.h>

#ifdef __CUDACC__
#include <halyard/device/standard.cuh>
#else
#include <halyard/inline.h>
#endif

#ifdef __cplusplus
#include <halyard/overloads.h>
#else
#include <halyard/generics.h>
#endif

#endif
