/* Collectives at the sizes where the algorithms between nodes change. */
#include "../support/groups.h"

enum { HALF = ARENA_BYTES / 2, MOST = HALF / sizeof(long) };

static long values[MOST];

static long term(int member, size_t index)
{
    return (long)(index * 1000003 + (size_t)member * member * 7919 + 1);
}

static long *source(void)
{
    return (long *)arena;
}

static long *dest(void)
{
    return (long *)(arena + HALF);
}

static void prepare(size_t count, size_t dest_count)
{
    memset(values, 0, dest_count * sizeof(long));
    copy(dest(), values, dest_count * sizeof(long));
    for (size_t i = 0; i < count; i++)
        values[i] = term(group.rank, i);
    copy(source(), values, count * sizeof(long));
}

static void test_broadcast(size_t count, int root)
{
    prepare(count, count);
    CHECK(shmem_long_broadcast(group.team, dest(), source(), count, root) == 0);
    for (size_t i = 0; i < count; i++)
        values[i] = term(root, i);
    CHECK(holds(dest(), values, count * sizeof(long)));
}

static void test_sum(size_t count, __typeof__(shmem_long_sum_reduce) *call, int members)
{
    prepare(count, count);
    CHECK(call(group.team, dest(), source(), count) == 0);
    for (size_t i = 0; i < count; i++) {
        values[i] = 0;
        for (int member = 0; member < members; member++)
            values[i] += term(member, i);
    }
    CHECK(holds(dest(), values, count * sizeof(long)));
}

/* With `varies`, every third member gives nothing. */
static void test_collect(size_t count, bool varies)
{
    size_t total = 0;

    prepare(count, count * (size_t)group.size);
    CHECK((varies ? shmem_long_collect : shmem_long_fcollect)(
              group.team, dest(), source(), varies && group.rank % 3 == 1 ? 0 : count) == 0);
    for (int member = 0; member < group.size; member++)
        for (size_t i = 0; i < count && !(varies && member % 3 == 1); i++)
            values[total++] = term(member, i);
    CHECK(holds(dest(), values, total * sizeof(long)));
}

static void test_alltoall(size_t count)
{
    const size_t total = count * (size_t)group.size;

    prepare(total, total);
    CHECK(shmem_long_alltoall(group.team, dest(), source(), count) == 0);
    for (size_t i = 0; i < total; i++)
        values[i] = term((int)(i / count), (size_t)group.rank * count + i % count);
    CHECK(holds(dest(), values, total * sizeof(long)));
}

/* Inexact sums have the same bits on every member, and in every run. */
static void test_bits(size_t count)
{
    double *terms = (double *)values;

    for (size_t i = 0; i < count; i++)
        terms[i] = (double)term(group.rank, i) / 3;
    copy(source(), terms, count * sizeof(double));
    CHECK(shmem_double_sum_reduce(group.team, (double *)dest(), (double *)source(), count) == 0);
    copy(values, dest(), count * sizeof(double));
    if (group.rank == 1)
        usleep(1000);
    CHECK(shmem_double_sum_reduce(group.team, (double *)source(), (double *)source(), count) == 0);
    CHECK(shmem_long_broadcast(group.team, dest(), source(), count, 0) == 0);
    CHECK(holds(dest(), values, count * sizeof(double)));
}

static void test_team(void)
{
    static const size_t counts[] = {1, 33, 513, 20001, 300007};

    for (size_t i = 0; i < COUNT(counts); i++) {
        const size_t count = counts[i], share = count / (i < 3 ? 1 : (size_t)group.size);

        test_broadcast(count, group.size - 1);
        test_broadcast(count, (int)i % group.size);
        test_sum(count, shmem_long_sum_reduce, group.size);
        test_sum(count, shmem_long_sum_inscan, group.rank + 1);
        test_sum(count, shmem_long_sum_exscan, group.rank);
        test_collect(share, false);
        test_collect(share, true);
        test_alltoall(share);
        test_bits(count);
    }
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    on_teams(test_team);
    return finish_job();
}
