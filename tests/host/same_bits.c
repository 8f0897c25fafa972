/*
 * Within a node, an element of a reduction has the same bits whatever the array's size, the
 * element's position, the algorithm and the members' floating-point modes.
 */
#include "../support/job.h"

#include <fenv.h>
#include <math.h>

/* An array repeats so many columns of terms. A prime lets each fall on every lane of a vector. */
enum { COLUMNS = 127, LARGEST = 16, MOST = 40009, HALF = ARENA_BYTES / 2 };

typedef int reduction_t(shmem_team_t team, void *dest, const void *source, size_t count);

typedef struct {
    const char *name;
    size_t size, part; /* A complex number has two parts. */
    reduction_t *reduce, *scatter, *scan;
} family_t;

static int rank, members;
static char terms[COLUMNS * LARGEST], expected[COLUMNS * LARGEST];
static char *values, *ordinary;

/* Sums of these round, cancel, overflow and underflow, and meet NaNs with different payloads. */
static uint64_t random_bits(size_t size, bool is_bfloat, size_t column, uint64_t *seed)
{
    const int mantissa_bits = size == 8 ? 52 : size == 4 ? 23 : is_bfloat ? 7 : 10;
    const int sign_bit = 8 * (int)size - 1;
    const uint64_t top = (UINT64_C(1) << (sign_bit - mantissa_bits)) - 1;
    const uint64_t exponents[] = {top / 2 + next_random(seed) % 5, next_random(seed) % 2,
                                  top - next_random(seed) % 2, next_random(seed) % 2 * top};
    const uint64_t mantissa =
        (next_random(seed) << 31 ^ next_random(seed)) % (UINT64_C(1) << mantissa_bits);

    return next_random(seed) % 2 << sign_bit | exponents[column % 4] << mantissa_bits |
           (column % 4 >= 2 && next_random(seed) % 2 ? 0 : mantissa);
}

/* Odd members round upwards and flush denormals, as a program may ask for its own arithmetic. */
static void set_mode(bool is_usual)
{
    CHECK(fesetenv(FE_DFL_ENV) == 0);
    if (is_usual || rank % 2 == 0)
        return;
    CHECK(fesetround(FE_UPWARD) == 0);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
}

static void repeat(char *array, const char *columns, size_t size, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(array + i * size, columns + (first + i) % COLUMNS * size, size);
}

static void expect_columns(const family_t *family, const char *dest, size_t first, size_t count)
{
    repeat(values, expected, family->size, first, count);
    if (!holds(dest, values, count * family->size))
        fprintf(stderr, "%s: %zu elements from column %zu\n", family->name, count, first);
    CHECK(holds(dest, values, count * family->size));
}

static void check_count(const family_t *family, char *memory, size_t count, size_t first)
{
    const size_t block = (count + (size_t)members - 1) / (size_t)members;
    char *dest = memory + HALF;

    repeat(values, terms, family->size, first, block * (size_t)members);
    copy(memory, values, block * (size_t)members * family->size);
    CHECK(family->reduce(SHMEM_TEAM_SHARED, dest, memory, count) == 0);
    expect_columns(family, dest, first, count);
    CHECK(family->scatter(SHMEM_TEAM_SHARED, dest, memory, block) == 0);
    expect_columns(family, dest, first + (size_t)rank * block, block);
    if (!family->scan)
        return;
    CHECK(family->scan(SHMEM_TEAM_SHARED, dest, memory, count) == 0);
    if (rank == members - 1)
        expect_columns(family, dest, first, count);
}

/* The reference is each column reduced alone, in the usual mode. */
static void check_family(const family_t *family)
{
    static const size_t counts[] = {3, COLUMNS, 2053, MOST};
    uint64_t seed = (uint64_t)rank * 1000 + family->size;

    for (size_t at = 0; at < COLUMNS * family->size; at += family->part) {
        const uint64_t bits =
            random_bits(family->part, *family->name == 'b', at / family->size, &seed);

        memcpy(terms + at, &bits, family->part);
    }
    set_mode(true);
    for (size_t at = 0; at < COLUMNS * family->size; at += family->size)
        CHECK(family->reduce(SHMEM_TEAM_SHARED, expected + at, terms + at, 1) == 0);
    set_mode(false);
    for (size_t i = 0; i < COUNT(counts); i++) {
        check_count(family, arena, counts[i], i);
        check_count(family, ordinary, counts[i], 40 + i);
    }
    CHECK(fegetround() == (rank % 2 ? FE_UPWARD : FE_TONEAREST));
    set_mode(true);
}

/* The order is the team's, and a sum that is not a number is the GPU's NaN. */
static void check_known_sums(void)
{
    const float own[] = {rank == 0 ? 0x1p24F : 1, rank % 2 ? -INFINITY : INFINITY};
    float sums[2];
    uint32_t bits;

    CHECK(shmem_float_sum_reduce(SHMEM_TEAM_SHARED, sums, own, 2) == 0);
    memcpy(&bits, &sums[1], sizeof bits);
    CHECK(sums[0] == 0x1p24F && bits == (members > 1 ? 0x7fffffff : 0x7f800000));
}

/* clang-format off */
#define ADAPT(routine)                                                                    \
    static int any_##routine(shmem_team_t team, void *dest, const void *source, size_t n) \
    {                                                                                     \
        return routine(team, dest, source, n);                                            \
    }
#define ADAPT_FAMILY(name, size, part, op, scan)                                          \
    ADAPT(shmem_##name##_##op##_reduce) ADAPT(shmemx_##name##_##op##_reducescatter)
#define FAMILY(name, size, part, op, scan)                                                \
    {#name " " #op, size, part, any_shmem_##name##_##op##_reduce,                         \
     any_shmemx_##name##_##op##_reducescatter, scan},
#define ARITHMETIC(X, name, size, part)                                                   \
    X(name, size, part, sum, any_shmem_##name##_sum_inscan) X(name, size, part, prod, NULL)
#define REAL(X, name, size)                                                               \
    ARITHMETIC(X, name, size, size) X(name, size, size, min, NULL) X(name, size, size, max, NULL)
#define FAMILIES(X)                                                                       \
    REAL(X, half, 2) REAL(X, bfloat16, 2) REAL(X, float, 4) REAL(X, double, 8)            \
    ARITHMETIC(X, complexf, 8, 4) ARITHMETIC(X, complexd, 16, 8)

FAMILIES(ADAPT_FAMILY)
ADAPT(shmem_half_sum_inscan) ADAPT(shmem_bfloat16_sum_inscan) ADAPT(shmem_float_sum_inscan)
ADAPT(shmem_double_sum_inscan) ADAPT(shmem_complexf_sum_inscan) ADAPT(shmem_complexd_sum_inscan)
static const family_t families[] = {FAMILIES(FAMILY)};
/* clang-format on */

int main(int argc, char **argv)
{
    start_job(argc, argv);
    rank = shmem_team_my_pe(SHMEM_TEAM_SHARED);
    members = shmem_team_n_pes(SHMEM_TEAM_SHARED);
    values = malloc(HALF);
    ordinary = malloc(ARENA_BYTES);
    CHECK(values && ordinary);
    for (size_t i = 0; i < COUNT(families); i++)
        check_family(&families[i]);
    check_known_sums();
    free(ordinary);
    free(values);
    return finish_job();
}
