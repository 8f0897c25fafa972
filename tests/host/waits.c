/* Waits and tests on arrays, and those of older standards. */
#include "../support/job.h"

enum { N = 5 };

static const int all_excluded[N] = {1, -1, 2, 1, 1}, odd_excluded[N] = {0, 1, 0, 7, 0};

/* The array is {3, -1, 3, top, 0}, where `top` is the sign bit alone. */
#define DEFINE_TEST(name, type)                                                                   \
    static void test_##name(void)                                                                 \
    {                                                                                             \
        const type top = (type)((uint64_t)1 << (8 * sizeof(type) - 1));                           \
        const type held[N] = {3, (type)-1, 3, top, 0}, others[N] = {3, 0, 4, top, 1};             \
        const size_t positive = (type)-1 > 0 ? 4 : 2;                                             \
        type *ivars = (type *)arena;                                                              \
        size_t at[N] = {0};                                                                       \
                                                                                                  \
        clear_arena(sizeof held);                                                                 \
        if (me % 2)                                                                               \
            usleep(200);                                                                          \
        for (int i = N - 1; i >= 0; i--)                                                          \
            shmem_##name##_p(&ivars[i], held[i], next);                                           \
        CHECK(shmem_##name##_wait_until_any(ivars, N, NULL, SHMEM_CMP_EQ, top) == 3);             \
        shmem_##name##_wait_until_all_vector(ivars, N, NULL, SHMEM_CMP_EQ, held);                 \
        CHECK(holds(ivars, held, sizeof held));                                                   \
                                                                                                  \
        shmem_##name##_wait_until_all(ivars, N, odd_excluded, SHMEM_CMP_LE, 3);                   \
        CHECK(shmem_##name##_wait_until_some(ivars, N, at, NULL, SHMEM_CMP_GT, 0) == positive);   \
        CHECK(shmem_##name##_wait_until_any_vector(ivars, N, odd_excluded, SHMEM_CMP_EQ,          \
                                                   others) == 0);                                 \
        CHECK(shmem_##name##_wait_until_some_vector(ivars, N, at, NULL, SHMEM_CMP_EQ, others) ==  \
                  2 &&                                                                            \
              at[0] + at[1] == 3 && at[0] * at[1] == 0);                                          \
                                                                                                  \
        CHECK(shmem_##name##_test_all(ivars, N, odd_excluded, SHMEM_CMP_LT, 4) == 1);             \
        CHECK(shmem_##name##_test_all(ivars, N, NULL, SHMEM_CMP_NE, 0) == 0);                     \
        CHECK(shmem_##name##_test_all_vector(ivars, N, odd_excluded, SHMEM_CMP_LE, others) == 1); \
        CHECK(shmem_##name##_test_any(ivars, N, odd_excluded, SHMEM_CMP_EQ, top) == SIZE_MAX);    \
        CHECK(shmem_##name##_test_any_vector(ivars, 3, odd_excluded, SHMEM_CMP_LT, others) == 2); \
        CHECK(shmem_##name##_test_some(ivars, N, at, NULL, SHMEM_CMP_EQ, 9) == 0);                \
        CHECK(shmem_##name##_test_some_vector(ivars, N, at, NULL, SHMEM_CMP_NE, others) == 3);    \
                                                                                                  \
        shmem_##name##_wait(&ivars[3], 0);                                                        \
        shmem_##name##_wait_until(&ivars[1], positive == 4 ? SHMEM_CMP_GT : SHMEM_CMP_LT, 3);     \
        CHECK(shmem_##name##_test(&ivars[4], SHMEM_CMP_EQ, 0) &&                                  \
              !shmem_##name##_test(&ivars[3], SHMEM_CMP_EQ, 0));                                  \
    }
HALYARD_WAIT_TYPES(DEFINE_TEST)

static void test_empty_sets(int *ivars, size_t count, const int *status)
{
    size_t indices[N];

    shmem_int_wait_until_all(ivars, count, status, SHMEM_CMP_EQ, 99);
    CHECK(shmem_int_wait_until_any(ivars, count, status, SHMEM_CMP_EQ, 99) == SIZE_MAX);
    CHECK(shmem_int_wait_until_some(ivars, count, indices, status, SHMEM_CMP_EQ, 99) == 0);
    CHECK(shmem_int_test_all(ivars, count, status, SHMEM_CMP_EQ, 99) == 1);
    CHECK(shmem_int_test_any(ivars, count, status, SHMEM_CMP_NE, 99) == SIZE_MAX);
    CHECK(shmem_int_test_some(ivars, count, indices, status, SHMEM_CMP_NE, 99) == 0);
}

/* Also when calls on two arrays alternate. */
static void test_any_is_fair(void)
{
    int *ivars = (int *)arena;
    unsigned seen[2] = {0};

    clear_arena(2 * N * sizeof *ivars);
    for (int i = 0; i < 20 * N; i++) {
        seen[0] |= 1U << shmem_int_wait_until_any(ivars, N, NULL, SHMEM_CMP_EQ, 0);
        seen[1] |= 1U << shmem_int_test_any(ivars + N, N, NULL, SHMEM_CMP_EQ, 0);
    }
    CHECK(seen[0] == (1U << N) - 1 && seen[1] == seen[0]);
}

static void *wake_later(void *word)
{
    usleep(2000);
    shmem_long_atomic_add(word, 5, me);
    return NULL;
}

static void test_own_thread_wakes(void)
{
    long *word = (long *)arena;
    pthread_t waker;

    clear_arena(sizeof *word);
    CHECK(pthread_create(&waker, NULL, wake_later, word) == 0);
    shmem_wait(word, 0);
    CHECK(holds(word, &(long){5}, sizeof *word) && pthread_join(waker, NULL) == 0);
}

/* A token goes round by polling, which must let the others run where PEs outnumber cores. */
static void test_polling(void)
{
    long *word = (long *)arena;

    clear_arena(sizeof *word);
    for (long lap = 1; lap <= 200; lap++) {
        if (me == 0)
            shmem_long_p(word, lap, next);
        while (!shmem_long_test(word, SHMEM_CMP_EQ, lap))
            continue;
        if (me != 0)
            shmem_long_p(word, lap, next);
    }
    CHECK(holds(word, &(long){200}, sizeof *word));
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
#define RUN(name, type) test_##name();
    HALYARD_WAIT_TYPES(RUN)
    test_empty_sets(NULL, 0, NULL);
    test_empty_sets((int *)arena, N, all_excluded);
    test_any_is_fair();
    test_own_thread_wakes();
    test_polling();
    return finish_job();
}
