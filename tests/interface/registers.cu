/* Kernels that only call the library. registers.sh compiles them, and counts their registers. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <shmemx.h>

/* Nothing here is known to the compiler. */
struct Arguments {
    void *dest, *source, *extra;
    uint64_t *signal, value;
    size_t count, blocks;
    ptrdiff_t dest_stride, source_stride;
    int pe, op, rounds;
    shmem_ctx_t ctx;
    shmem_team_t team;
};

#define ARRAYS(type) (type *)a.dest + i *a.count, (const type *)a.source + i *a.count, a.count
#define SIGNAL a.signal, a.value + i, a.op
#define STRIDED(type) (type *)a.dest + i, (const type *)a.source, a.dest_stride, a.source_stride
#define WORD(type) (type *)a.dest + i
#define KEEP(type) ((type *)a.extra)[i] =

#define KERNELS(name, ...)                              \
    extern "C" __global__ void name##_once(Arguments a) \
    {                                                   \
        [[maybe_unused]] const int i = 0;               \
        __VA_ARGS__;                                    \
    }                                                   \
    extern "C" __global__ void name##_loop(Arguments a) \
    {                                                   \
        for (int i = 0; i < a.rounds; i++)              \
            __VA_ARGS__;                                \
    }
#define THREAD(name, ...) KERNELS(calls_shmem_##name, shmem_##name(__VA_ARGS__))
#define RESULT(type, name, ...) KERNELS(calls_shmem_##name, KEEP(type) shmem_##name(__VA_ARGS__))
#define WARP(name, ...) KERNELS(calls_shmemx_##name##_warp, shmemx_##name##_warp(__VA_ARGS__))
#define BLOCK(name, ...) KERNELS(calls_shmemx_##name##_block, shmemx_##name##_block(__VA_ARGS__))
#define GROUPS(...) THREAD(__VA_ARGS__) WARP(__VA_ARGS__) BLOCK(__VA_ARGS__)

/* clang-format off */
GROUPS(putmem, ARRAYS(char), a.pe)
GROUPS(double_put_nbi, ARRAYS(double), a.pe)
GROUPS(getmem, ARRAYS(char), a.pe)
GROUPS(float_get_nbi, ARRAYS(float), a.pe)
GROUPS(int_put_signal, ARRAYS(int), SIGNAL, a.pe)
GROUPS(putmem_signal_nbi, ARRAYS(char), SIGNAL, a.pe)
THREAD(long_p, WORD(long), (long)a.value, a.pe)
RESULT(short, short_g, WORD(short), a.pe)
THREAD(signal_set, a.signal, a.value + i, a.pe)
THREAD(signal_add, a.signal, a.value + i, a.pe)
RESULT(uint64_t, signal_wait_until, a.signal, a.op, a.value + i)
THREAD(ctx_putmem_nbi, a.ctx, ARRAYS(char), a.pe)
THREAD(ctx_long_get, a.ctx, ARRAYS(long), a.pe)
THREAD(ctx_putmem_signal, a.ctx, ARRAYS(char), SIGNAL, a.pe)
THREAD(ctx_int_p, a.ctx, WORD(int), (int)a.value, a.pe)

GROUPS(int_iput, STRIDED(int), a.count, a.pe)
GROUPS(double_ibget, STRIDED(double), a.count, a.blocks, a.pe)
THREAD(ctx_long_ibput, a.ctx, STRIDED(long), a.count, a.blocks, a.pe)

THREAD(int_atomic_add, WORD(int), (int)a.value, a.pe)
THREAD(uint64_atomic_fetch_xor_nbi, (uint64_t *)a.extra, WORD(uint64_t), a.value, a.pe)
RESULT(long, long_atomic_compare_swap, WORD(long), i, (long)a.value, a.pe)
RESULT(double, ctx_double_atomic_fetch_add, a.ctx, WORD(double), i, a.pe)

THREAD(int_wait_until, WORD(int), a.op, (int)a.value)
THREAD(long_wait_until_all, WORD(long), a.count, (int *)a.source, a.op, (long)a.value)
RESULT(size_t, long_wait_until_some_vector, WORD(long), a.count, (size_t *)a.signal,
       (int *)a.source, a.op, (long *)a.extra)
RESULT(size_t, int_test_any, WORD(int), a.count, (int *)a.source, a.op, (int)a.value)

KERNELS(calls_shmem_set_and_clear_lock, shmem_set_lock(WORD(long)), shmem_clear_lock(WORD(long)))
KERNELS(calls_shmem_fence_and_quiet, shmem_fence(), shmem_quiet())
KERNELS(calls_shmem_ctx_fence_and_quiet, shmem_ctx_fence(a.ctx), shmem_ctx_quiet(a.ctx))
RESULT(void *, team_ptr, a.team, WORD(char), a.pe)

GROUPS(barrier_all, )
GROUPS(team_sync, a.team)
GROUPS(broadcastmem, a.team, ARRAYS(char), a.pe)
GROUPS(int_collect, a.team, ARRAYS(int))
BLOCK(long_fcollect, a.team, ARRAYS(long))
WARP(float_alltoall, a.team, ARRAYS(float))
GROUPS(long_alltoalls, a.team, STRIDED(long), a.count)
GROUPS(float_sum_reduce, a.team, ARRAYS(float))
THREAD(uint8_xor_reduce, a.team, ARRAYS(uint8_t))
WARP(long_max_reduce, a.team, ARRAYS(long))
BLOCK(long_max_reduce, SHMEM_TEAM_WORLD, ARRAYS(long))
BLOCK(half_sum_exscan, SHMEM_TEAM_WORLD, ARRAYS(__half))
BLOCK(half_sum_reduce, a.team, ARRAYS(__half))
BLOCK(complexd_prod_reduce, a.team, ARRAYS(halyard_complexd_t))
WARP(bfloat16_sum_reducescatter, a.team, ARRAYS(__nv_bfloat16))
WARP(double_sum_inscan, a.team, ARRAYS(double))
BLOCK(int_sum_exscan, a.team, ARRAYS(int))
/* clang-format on */
