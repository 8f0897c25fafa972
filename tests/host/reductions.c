/* Every reduction and scan of every type, against a serial loop in team order. */
#include "../support/groups.h"

#include <complex.h>

enum { MOST_BYTES = 20000 };

typedef enum { ALL, INCLUSIVE, EXCLUSIVE } extent_t;

typedef struct {
    size_t size;
    void (*term)(void *term, int member, size_t index);
    bool (*equal)(const void *left, const void *right);
} type_t;

/* Between nodes, terms are combined in another order. large_collectives.c checks the bits. */
static bool may_round;

static bool is_close(long double complex a, long double complex b)
{
    const long double complex error = a - b;

    return creall(error * conjl(error)) <= 1e-11L * (creall(b * conjl(b)) + 1e4L);
}

/*
 * Thirds are inexact, so floating-point results match only if they were combined in order. Signs
 * vary, and 64-bit values cross 2^32.
 */
#define DEFINE_TYPE(name, type)                                                             \
    static void term_##name(void *term, int member, size_t index)                           \
    {                                                                                       \
        const long long small = (long long)(((size_t)member * 37 + index * 11) % 101) - 50; \
        const type high = (type)((size_t)member == index % 3 ? 0x300000000LL : 0);          \
                                                                                            \
        *(type *)term = (type)(0ULL + (type)((type)small / 3) + (type)small + high +        \
                               (type)((double)(member + 1) / 7 * I));                       \
    }                                                                                       \
    static bool equal_##name(const void *left, const void *right)                           \
    {                                                                                       \
        const type a = *(const type *)left, b = *(const type *)right;                       \
                                                                                            \
        return a == b || (may_round && (type)0.5 != 0 && is_close(a, b));                   \
    }                                                                                       \
    static const type_t type_##name = {sizeof(type), term_##name, equal_##name};
HALYARD_RMA_TYPES(DEFINE_TYPE)
HALYARD_COMPLEX_TYPES(DEFINE_TYPE)

typedef void call_t(void *dest, const void *source, size_t count);
typedef void step_t(void *result, const void *term);

static void check_one(const type_t *type, call_t *call, step_t *step, extent_t extent, size_t count,
                      bool in_place)
{
    static _Alignas(16) char values[MOST_BYTES + 16];
    _Alignas(16) char expected[16], term[16];
    const size_t bytes = count * type->size;
    const int members = extent == ALL ? group.size : group.rank + (extent == INCLUSIVE);
    char *source = arena + type->size, *dest = in_place ? source : arena + 2 * MOST_BYTES;

    for (size_t i = 0; i <= count; i++)
        type->term(values + i * type->size, group.rank, i);
    copy(source, values, bytes + type->size);
    copy(dest + bytes, values + bytes, type->size);
    call(dest, source, count);
    copy(values, dest, bytes + type->size);
    for (size_t i = 0; i < count; i++) {
        memset(expected, 0, sizeof expected);
        for (int member = 0; member < members; member++) {
            type->term(member == 0 ? expected : term, member, i);
            if (member > 0)
                step(expected, term);
        }
        CHECK(type->equal(values + i * type->size, expected));
    }
    type->term(expected, group.rank, count);
    CHECK(type->equal(values + bytes, expected));
}

/* Sizes that are sent eagerly with a sync, that one member handles, and that all share. */
static void check_all(const type_t *type, call_t *call, step_t *step, extent_t extent)
{
    static const size_t sizes[] = {0, 16, 48, 80, 2000};
    static size_t turn;
    const bool is_slow = is_served || space == SHMEMX_SPACE_DEVICE;

    turn++;
    for (size_t i = is_slow ? turn % 3 : 0; i < COUNT(sizes); i += is_slow ? 3 : 1)
        check_one(type, call, step, extent, sizes[i] / type->size, (turn + i) % 2);
    if (type == &type_double || type == &type_long) {
        check_one(type, call, step, extent, MOST_BYTES / type->size, true);
        check_one(type, call, step, extent, MOST_BYTES / type->size - 1, false);
    }
}

/* Unsigned arithmetic wraps, and leaves floating-point values as they are. */
#define and_OF(a, b) ((a) & (b))
#define or_OF(a, b) ((a) | (b))
#define xor_OF(a, b) ((a) ^ (b))
#define min_OF(a, b) ((a) < (b) ? (a) : (b))
#define max_OF(a, b) ((a) > (b) ? (a) : (b))
#define sum_OF(a, b) (0ULL + (a) + (b))
#define prod_OF(a, b) (1ULL * (a) * (b))

#define DEFINE_CASE(name, type, op, form, ...)                                         \
    static void step_##name##_##op##form(void *result, const void *term)               \
    {                                                                                  \
        *(type *)result = (type)op##_OF(*(type *)result, *(const type *)term);         \
    }                                                                                  \
    static void call_##name##_##op##form(void *dest, const void *source, size_t count) \
    {                                                                                  \
        __VA_ARGS__;                                                                   \
    }
#define DEFINE_ON_TEAM(name, type, op, form, extent) \
    DEFINE_CASE(name, type, op, form,                \
                CHECK(shmem_##name##_##op##form(group.team, dest, source, count) == 0))
#define DEFINE_ON_SET(name, type, op, form, extent)                                           \
    DEFINE_CASE(name, type, op, form, static type work[MOST_BYTES / sizeof(type) / 2 + 1];    \
                shmem_##name##_##op##form(dest, source, (int)count, ACTIVE_SET, work, psync); \
                check_psync_is_restored())
#define RUN(name, type, op, form, extent) \
    check_all(&type_##name, call_##name##_##op##form, step_##name##_##op##form, extent);

/* clang-format off */
#define ARITHMETIC(name, type) X(name, type, sum, FORM, ALL) X(name, type, prod, FORM, ALL)
#define EXTREMES(name, type) X(name, type, min, FORM, ALL) X(name, type, max, FORM, ALL)
#define BITWISE(name, type)                                                                       \
    X(name, type, and, FORM, ALL) X(name, type, or, FORM, ALL) X(name, type, xor, FORM, ALL)
#define SCANS(name, type)                                                                         \
    X(name, type, sum, _inscan, INCLUSIVE) X(name, type, sum, _exscan, EXCLUSIVE)
#define TEAM_CASES                                                                                \
    HALYARD_RMA_TYPES(ARITHMETIC) HALYARD_COMPLEX_TYPES(ARITHMETIC) HALYARD_RMA_TYPES(EXTREMES)   \
    HALYARD_BITWISE_REDUCE_TYPES(BITWISE) HALYARD_OLD_INTEGER_TYPES(BITWISE)                      \
    HALYARD_RMA_TYPES(SCANS) HALYARD_COMPLEX_TYPES(SCANS)
#define SET_CASES                                                                                 \
    HALYARD_OLD_REAL_TYPES(ARITHMETIC) HALYARD_COMPLEX_TYPES(ARITHMETIC)                          \
    HALYARD_OLD_REAL_TYPES(EXTREMES) HALYARD_OLD_INTEGER_TYPES(BITWISE)

#define X(...) ACTION(__VA_ARGS__)

#define FORM _reduce
#define ACTION DEFINE_ON_TEAM
TEAM_CASES
#undef ACTION
#define ACTION RUN
static void test_team(void)
{
    TEAM_CASES
    CHECK(shmem_int_sum_reduce(group.team, NULL, NULL, 0) == 0);
}
#undef ACTION
#undef FORM

#define FORM _to_all
#define ACTION DEFINE_ON_SET
SET_CASES
#undef ACTION
#define ACTION RUN
static void test_active_set(void)
{
    SET_CASES
}
/* clang-format on */

/* The operands lie in different kinds of memory, and one is constant. */
static void test_mixed_memory(void)
{
    enum { N = 300 };
    static const int ones[N] = {[0] = 1, [N - 1] = 1};
    int *in_arena = (int *)arena, *on_host = shmem_malloc(sizeof ones);

    CHECK(on_host != NULL);
    CHECK(shmem_int_sum_reduce(SHMEM_TEAM_WORLD, in_arena, ones, N) == 0);
    CHECK(shmem_int_sum_reduce(SHMEM_TEAM_SHARED, on_host, in_arena, N) == 0);
    CHECK(on_host[0] == npes * count_node_pes() && on_host[1] == 0 && on_host[N - 1] == on_host[0]);
    shmem_free(on_host);
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    may_round = !has_one_node();
    on_teams(test_team);
    on_active_sets(test_active_set);
    test_mixed_memory();
    return finish_job();
}
