/* Broadcasts across nodes, whose root waits for no receiver. broadcasts.sh gives the arguments. */
#include "../support/check.h"

#include <shmem.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SMALL = 8, LARGE = 300000 };

static char source[LARGE], dest[LARGE];
static int me, odd_one;

/* Data of another call must never be taken, even while the job is about to end. */
static void broadcast(size_t bytes, int root)
{
    memset(source, me + 1, bytes);
    CHECK(shmem_broadcastmem(SHMEM_TEAM_WORLD, dest, source, bytes, root) == 0);
    CHECK(dest[0] == root + 1 && dest[bytes - 1] == root + 1);
}

static void other_root(void)
{
    broadcast(SMALL, me == odd_one);
}

static void own_root(void)
{
    broadcast(LARGE, me == odd_one ? me : odd_one == 0);
}

static void no_root(void)
{
    broadcast(SMALL, me == odd_one ? odd_one == 0 : odd_one);
}

static void other_size(void)
{
    broadcast(me == odd_one ? LARGE : SMALL, 1);
}

static void one_in_a_barrier(void)
{
    if (me == odd_one)
        shmem_barrier_all();
    else
        broadcast(SMALL, odd_one);
}

static void one_not_in_a_barrier(void)
{
    if (me == odd_one)
        broadcast(SMALL, odd_one == 0);
    else
        shmem_barrier_all();
}

/* The receivers join only after the root has returned. */
static void root_goes_on(void)
{
    static long has_returned;

    if (me != 0)
        shmem_long_wait_until(&has_returned, SHMEM_CMP_EQ, 1);
    broadcast(SMALL, 0);
    for (int pe = 1; pe < shmem_n_pes() && me == 0; pe++)
        shmem_long_p(&has_returned, 1, pe);
}

/* A receiver that is late does not have to buffer all that the root would send meanwhile. */
static void root_is_held_back(void)
{
    struct rusage before, after;

    CHECK(getrusage(RUSAGE_SELF, &before) == 0);
    if (me != 0)
        usleep(500000);
    for (int i = 0; i < 1000; i++)
        broadcast(LARGE, 0);
    CHECK(getrusage(RUSAGE_SELF, &after) == 0 && after.ru_maxrss - before.ru_maxrss < 100 * 1024);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {TEST_CASE(other_root) TEST_CASE(own_root) TEST_CASE(
        no_root) TEST_CASE(other_size) TEST_CASE(one_in_a_barrier) TEST_CASE(one_not_in_a_barrier)
                                            TEST_CASE(root_goes_on) TEST_CASE(root_is_held_back)};
    static long never;

    CHECK(argc == 2 || argc == 3);
    shmem_init();
    me = shmem_my_pe();
    odd_one = argc == 3 ? (int)strtol(argv[2], NULL, 10) : -1;
    find_case(cases, COUNT(cases), argv[1])();

    /* No later collective may be needed to find a mismatch. */
    if (odd_one >= 0)
        shmem_long_wait_until(&never, SHMEM_CMP_EQ, 1);
    shmem_finalize();
    return 0;
}
