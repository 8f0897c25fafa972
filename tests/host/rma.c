/* Puts and gets: every type and form, odd sizes and alignments, and nothing beside the target. */
#include "../support/job.h"

static shmem_ctx_t ctx;

/* Each form moves its own elements of one array, which has untouched ones at both ends. */
#define DEFINE_TEST(name, type)                                                                \
    static void test_##name(void)                                                              \
    {                                                                                          \
        enum { N = 14 };                                                                       \
        type *remote = (type *)(arena + 64), mine[N], found[N] = {0};                          \
        uint64_t *signal = (uint64_t *)arena;                                                  \
                                                                                               \
        for (int i = 0; i < N; i++)                                                            \
            mine[i] = SAMPLE(type, me, i);                                                     \
        clear_arena(64 + sizeof mine);                                                         \
        shmem_##name##_put(remote + 1, mine + 1, 2, next);                                     \
        shmem_ctx_##name##_put_nbi(ctx, remote + 3, mine + 3, 3, next);                        \
        shmem_##name##_p(remote + 6, mine[6], next);                                           \
        shmem_ctx_##name##_p(ctx, remote + 7, mine[7], next);                                  \
        shmem_##name##_put_signal(remote + 8, mine + 8, 2, signal, 5, SHMEM_SIGNAL_ADD, next); \
        shmem_ctx_##name##_put_signal_nbi(ctx, remote + 10, mine + 10, 3, signal, 6,           \
                                          SHMEM_SIGNAL_ADD, next);                             \
        shmem_ctx_quiet(ctx);                                                                  \
        shmem_barrier_all();                                                                   \
        copy(found, remote, sizeof found);                                                     \
        for (int i = 0; i < N; i++)                                                            \
            CHECK(found[i] == (i == 0 || i == N - 1 ? 0 : SAMPLE(type, previous, i)));         \
        CHECK(shmem_signal_fetch(signal) == 11);                                               \
                                                                                               \
        shmem_##name##_get(found + 1, remote + 1, 5, next);                                    \
        shmem_ctx_##name##_get_nbi(ctx, found + 6, remote + 6, 5, next);                       \
        found[11] = shmem_##name##_g(remote + 11, next);                                       \
        found[12] = shmem_ctx_##name##_g(ctx, remote + 12, next);                              \
        shmem_ctx_quiet(ctx);                                                                  \
        for (int i = 0; i < N; i++)                                                            \
            CHECK(found[i] == (i == 0 || i == N - 1 ? 0 : mine[i]));                           \
    }
HALYARD_RMA_TYPES(DEFINE_TEST)

typedef void transfer_t(void *dest, const void *source, size_t nelems, int pe);

static char *pattern(int pe, size_t offset, size_t bytes)
{
    char *data = calloc(1, offset + bytes + 64);

    CHECK(data != NULL);
    for (size_t i = 0; i < bytes; i++)
        data[offset + i] = (char)(1 + (i + bytes + (size_t)pe) % 251);
    return data;
}

static void test_range(transfer_t *put, transfer_t *get, size_t size, size_t count, size_t offset)
{
    const size_t bytes = size * count, span = offset + bytes + 64;
    char *mine = pattern(me, offset, bytes), *theirs = pattern(previous, offset, bytes);

    clear_arena(span);
    put(arena + offset, mine + offset, count, next);
    shmem_barrier_all();
    CHECK(holds(arena, theirs, span));

    memset(theirs, 0, span);
    get(theirs + offset, arena + offset, count, next);
    CHECK(memcmp(theirs, mine, span) == 0);
    free(mine);
    free(theirs);
}

/* Called by name, these two are inline. */
__attribute__((flatten)) static void put_by_name(void *dest, const void *source, size_t bytes,
                                                 int pe)
{
    shmem_putmem(dest, source, bytes, pe);
}

__attribute__((flatten)) static void get_by_name(void *dest, const void *source, size_t bytes,
                                                 int pe)
{
    shmem_getmem(dest, source, bytes, pe);
}

static void test_misaligned_element(void)
{
    const long expected[2] = {(long)0x0605040302010000, 0x0807};

    clear_arena(sizeof expected);
    shmem_long_p((long *)(arena + 2), 0x0807060504030201, next);
    shmem_barrier_all();
    CHECK(holds(arena, expected, sizeof expected));
    CHECK(shmem_long_g((long *)(arena + 2), next) == 0x0807060504030201);
}

static void test_nothing(void)
{
    uint64_t *signal = (uint64_t *)arena;

    clear_arena(sizeof *signal);
    shmem_putmem(NULL, NULL, 0, next);
    shmem_long_get(NULL, NULL, 0, next);
    shmem_putmem_signal(NULL, NULL, 0, signal, 9, SHMEM_SIGNAL_SET, next);
    CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_NE, 0) == 9);
}

int main(int argc, char **argv)
{
    static const size_t sizes[] = {1,   3,    8,     17,    32,     33,
                                   100, 4099, 65536, 65537, 200003, (9 << 20) + 5};

    start_job(argc, argv);
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
#define RUN_TYPE(name, type) test_##name();
    HALYARD_RMA_TYPES(RUN_TYPE)
#define RUN_SIZE(name, size) test_range(shmem_put##name, shmem_get##name, size, 7, 16);
    HALYARD_RMA_SIZES(RUN_SIZE)
    for (size_t i = 0; i < COUNT(sizes); i++)
        test_range(shmem_putmem, shmem_getmem, 1, sizes[i], 1 + i);
    for (size_t bytes = 0; bytes <= 70; bytes++)
        test_range(put_by_name, get_by_name, 1, bytes, bytes % 7);
    test_range(put_by_name, get_by_name, 1, 4099, 3);
    test_misaligned_element();
    test_nothing();
    shmem_ctx_destroy(ctx);
    return finish_job();
}
