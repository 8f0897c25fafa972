/* Every generic name with every type that the standard gives it. Compiled as C11 and as C++. */
#include "../support/check.h"

#include <shmemx.h>
#include <string.h>

#define WORLD SHMEM_TEAM_WORLD

static int me, other;
static shmem_ctx_t ctx;
static void *arena;
static uint64_t arrived;

static void *cleared(void)
{
    shmem_ctx_quiet(ctx);
    shmem_barrier_all();
    memset(arena, 0, 1024);
    arrived = 0;
    shmem_barrier_all();
    return arena;
}

/* Each is expanded without and with a context, in which the PEs' numbers are swapped. */
#define PLAIN(routine, ...) shmem_##routine(__VA_ARGS__, other)
#define IN_CTX(routine, ...) shmem_##routine(ctx, __VA_ARGS__, me)
#define QUIET() shmem_quiet(), shmem_ctx_quiet(ctx)

#define RMA(CALL, type)                                                                      \
    {                                                                                        \
        type *remote = (type *)cleared(), got[12] = {0};                                     \
        const type sent[] = {1, 2, 3, 4}, expected[] = {1, 2, 3, 1, 4, 3, 1, 2, 3, 4, 2, 3}; \
                                                                                             \
        CALL(put, remote, sent, 2);                                                          \
        CALL(put_nbi, remote + 2, sent + 2, 1);                                              \
        CALL(iput, remote + 3, sent, 2, 2, 2);                                               \
        CALL(p, remote + 4, 4);                                                              \
        CALL(ibput, remote + 6, sent, 2, 2, 2, 2);                                           \
        CALL(put_signal, remote + 10, sent + 1, 1, &arrived, 2, SHMEM_SIGNAL_ADD);           \
        CALL(put_signal_nbi, remote + 11, sent + 2, 1, &arrived, 3, SHMEM_SIGNAL_ADD);       \
        CALL(signal_add, &arrived, 4);                                                       \
        QUIET();                                                                             \
        CALL(get, got, remote, 2);                                                           \
        CALL(get_nbi, got + 2, remote + 2, 1);                                               \
        CALL(iget, got + 3, remote + 3, 2, 2, 2);                                            \
        got[4] = CALL(g, (const type *)remote + 4);                                          \
        CALL(ibget, got + 6, remote + 6, 3, 3, 3, 2);                                        \
        QUIET();                                                                             \
        for (size_t i = 0; i < COUNT(got); i++)                                              \
            CHECK(got[i] == expected[i]);                                                    \
        CHECK(shmem_signal_wait_until(&arrived, SHMEM_CMP_GE, 9) == 9);                      \
    }

#define EXTENDED(CALL, type)                                                                \
    {                                                                                       \
        type *remote = (type *)cleared(), got[2] = {0};                                     \
                                                                                            \
        CALL(atomic_set, remote, 1);                                                        \
        CHECK(CALL(atomic_swap, remote, 2) == 1);                                           \
        CALL(atomic_swap_nbi, &got[0], remote, 3);                                          \
        QUIET();                                                                            \
        CALL(atomic_fetch_nbi, &got[1], remote);                                            \
        QUIET();                                                                            \
        CHECK(got[0] == 2 && got[1] == 3 && CALL(atomic_fetch, (const type *)remote) == 3); \
        shmem_set(remote, 4, other);                                                        \
        CHECK(shmem_swap(remote, 5, other) == 4 && shmem_fetch(remote, other) == 5);        \
    }

#define STANDARD(CALL, type)                                                                       \
    {                                                                                              \
        type *remote = (type *)cleared(), got[3] = {0};                                            \
                                                                                                   \
        CALL(atomic_add, remote, 2);                                                               \
        CALL(atomic_inc, remote);                                                                  \
        CHECK(CALL(atomic_fetch_add, remote, 4) == 3 && CALL(atomic_fetch_inc, remote) == 7);      \
        CHECK(CALL(atomic_compare_swap, remote, 8, 10) == 8);                                      \
        CALL(atomic_fetch_add_nbi, &got[0], remote, 2);                                            \
        QUIET();                                                                                   \
        CALL(atomic_fetch_inc_nbi, &got[1], remote);                                               \
        QUIET();                                                                                   \
        CALL(atomic_compare_swap_nbi, &got[2], remote, 13, 20);                                    \
        QUIET();                                                                                   \
        shmem_add(remote, 2, other);                                                               \
        shmem_inc(remote, other);                                                                  \
        CHECK(got[0] == 10 && got[1] == 12 && got[2] == 13 && shmem_fadd(remote, 2, other) == 23); \
        CHECK(shmem_finc(remote, other) == 25 && shmem_cswap(remote, 26, 0, other) == 26);         \
    }

#define BITWISE_STEP(CALL, type, op, first, second, third)     \
    {                                                          \
        type *remote = (type *)cleared(), got = 0;             \
                                                               \
        CALL(p, remote, 7);                                    \
        CALL(atomic_##op, remote, 5);                          \
        CHECK(CALL(atomic_fetch_##op, remote, 11) == (first)); \
        CALL(atomic_fetch_##op##_nbi, &got, remote, 24);       \
        QUIET();                                               \
        CHECK(got == (second) && CALL(g, remote) == (third));  \
    }
#define BITWISE(CALL, type)                \
    BITWISE_STEP(CALL, type, and, 5, 1, 0) \
    BITWISE_STEP(CALL, type, or, 7, 15, 31) BITWISE_STEP(CALL, type, xor, 2, 9, 17)

#define WATCHES(ivars, suffix, values)                                                   \
    shmem_wait_until_all##suffix(ivars, 1, NULL, SHMEM_CMP_NE, values);                  \
    CHECK(shmem_wait_until_any##suffix(ivars, 2, NULL, SHMEM_CMP_EQ, values) == 1);      \
    CHECK(shmem_wait_until_some##suffix(ivars, 2, at, NULL, SHMEM_CMP_LE, values) == 2); \
    CHECK(shmem_test_all##suffix(ivars, 2, NULL, SHMEM_CMP_EQ, values) == 0);            \
    CHECK(shmem_test_any##suffix(ivars, 2, NULL, SHMEM_CMP_LT, values) == 0);            \
    CHECK(shmem_test_some##suffix(ivars, 2, at, NULL, SHMEM_CMP_EQ, values) == 1 && at[0] == 1);
#define WAITS(name, type)                                          \
    {                                                              \
        type *ivars = (type *)cleared();                           \
        const type values[] = {3, 3};                              \
        size_t at[2];                                              \
                                                                   \
        shmem_p(ivars + 1, 3, other);                              \
        shmem_wait_until(ivars + 1, SHMEM_CMP_EQ, 3);              \
        shmem_wait_until((volatile type *)ivars, SHMEM_CMP_EQ, 0); \
        CHECK(shmem_test(ivars + 1, SHMEM_CMP_GT, 2));             \
        WATCHES(ivars, , 3) WATCHES(ivars, _vector, values)        \
    }

/* PE 0 gives 3, 4, 0, 0 and PE 1 gives 6, 7, 0, 0. */
#define COLLECTIVE(type, routine, first, second, ...)                  \
    {                                                                  \
        type *dest = (type *)cleared(), *source = dest + 8;            \
                                                                       \
        source[0] = (type)(3 + 3 * me);                                \
        source[1] = (type)(4 + 3 * me);                                \
        CHECK(shmem_##routine(WORLD, dest, source, __VA_ARGS__) == 0); \
        CHECK(dest[0] == (type)(first) && dest[1] == (type)(second));  \
    }
/* clang-format off */
#define EXCHANGES(name, type)                                                                     \
    COLLECTIVE(type, broadcast, 6, 7, 2, 1) COLLECTIVE(type, collect, 3, 6, 1)                    \
    COLLECTIVE(type, fcollect, 3, 6, 1) COLLECTIVE(type, alltoall, 3 + me, 6 + me, 1)             \
    COLLECTIVE(type, alltoalls, 3 - 3 * me, 6 - 6 * me, 1, 2, 1)                                  \
    COLLECTIVE(type, min_reduce, 3, 4, 2) COLLECTIVE(type, max_reduce, 6, 7, 2)
#define ARITHMETIC(name, type)                              \
    COLLECTIVE(type, sum_reduce, 9, 11, 2)                  \
    COLLECTIVE(type, prod_reduce, 18, 28, 2)                \
    COLLECTIVE(type, sum_inscan, 3 + 6 * me, 4 + 7 * me, 2) \
    COLLECTIVE(type, sum_exscan, 3 * me, 4 * me, 2)
#define BITWISE_REDUCTIONS(name, type)    \
    COLLECTIVE(type, and_reduce, 2, 4, 2) \
    COLLECTIVE(type, or_reduce, 7, 7, 2) COLLECTIVE(type, xor_reduce, 5, 3, 2)

#define RMA_FORMS(name, type) RMA(PLAIN, type) RMA(IN_CTX, type)
#define EXTENDED_FORMS(name, type) EXTENDED(PLAIN, type) EXTENDED(IN_CTX, type)
#define STANDARD_FORMS(name, type) STANDARD(PLAIN, type) STANDARD(IN_CTX, type)
#define BITWISE_FORMS(name, type) BITWISE(PLAIN, type) BITWISE(IN_CTX, type)

static void test_point_to_point(void)
{
    HALYARD_RMA_TYPES(RMA_FORMS)
    HALYARD_EXTENDED_AMO_TYPES(EXTENDED_FORMS)
    HALYARD_STANDARD_AMO_TYPES(STANDARD_FORMS)
    HALYARD_BITWISE_AMO_TYPES(BITWISE_FORMS)
    HALYARD_WAIT_TYPES(WAITS)
}

static void test_collectives(void)
{
    HALYARD_RMA_TYPES(EXCHANGES)
    HALYARD_RMA_TYPES(ARITHMETIC)
    HALYARD_COMPLEX_TYPES(ARITHMETIC)
    HALYARD_BITWISE_REDUCE_TYPES(BITWISE_REDUCTIONS)
}
/* clang-format on */

static void test_names_that_are_also_functions(void)
{
    static long psync[SHMEM_SYNC_SIZE];
    int *dest = (int *)cleared();

    PLAIN(signal_set, &arrived, 5);
    shmem_barrier(0, 0, 2, psync);
    CHECK(shmem_signal_fetch(&arrived) == 5 && shmem_sync(WORLD) == 0);
    IN_CTX(signal_set, &arrived, 6);
    shmem_ctx_quiet(ctx);
    shmem_sync(0, 0, 2, psync);
    CHECK(shmem_signal_fetch(&arrived) == 6);

    dest[1] = 4;
    CHECK(shmemx_sum_exscan(WORLD, dest, dest + 1, 1) == 0 && dest[0] == 4 * me);
    CHECK(shmemx_int_sum_inscan(WORLD, dest, dest + 1, 1) == 0 && dest[0] == 4 + 4 * me);
}

int main(void)
{
    shmem_team_t swapped;

    shmem_init();
    me = shmem_my_pe();
    other = 1 - me;
    arena = shmem_malloc(1024);
    CHECK(arena && shmem_team_split_strided(WORLD, 1, -1, 2, NULL, 0, &swapped) == 0);
    CHECK(shmem_team_create_ctx(swapped, 0, &ctx) == 0);
    test_point_to_point();
    test_collectives();
    test_names_that_are_also_functions();
    shmem_finalize();
    return 0;
}
