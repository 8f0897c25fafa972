/*
 * What depends on a PE serving others between nodes: a ping-pong whose PEs poll with plain loads,
 * and a contended lock. Prints "name nanoseconds" rows.
 */
#include "rounds.h"

enum { TRIPS = 1000, HAND_OVERS = 500 };

static long ball, lock;
static long count;
static int me, npes;

static void ping_pong(long calls, int polls)
{
    for (long i = 0; i < calls; i++) {
        if (++count, me == 0)
            shmem_long_p(&ball, count, 1);
        while (polls && __atomic_load_n(&ball, __ATOMIC_ACQUIRE) < count)
            continue;
        if (!polls)
            shmem_long_wait_until(&ball, SHMEM_CMP_GE, count);
        if (me == 1)
            shmem_long_p(&ball, count, 0);
    }
}

static void with_loads(long calls)
{
    ping_pong(calls, 1);
}

static void with_waits(long calls)
{
    ping_pong(calls, 0);
}

static void contend(long calls)
{
    for (long i = 0; i < calls; i++) {
        shmem_set_lock(&lock);
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
}

/*
 * The rounds have a fixed length, because the first operation after a barrier is slow to be served
 * and would mislead a calibration. The first round makes the connections, and the median omits it.
 */
static void print_median(const char *name, work_t *work, long calls, long operations)
{
    double times[ROUNDS];

    for (int round = 0; round < ROUNDS; round++)
        times[round] = time_round(work, calls) / (double)operations;
    shmem_barrier_all();
    if (me == 0)
        printf("%-20s %12.2f\n", name, median(times));
}

int main(void)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    require(npes > 1 && !shmem_ptr(&ball, (me + 1) % npes), "PEs that share no memory");
    if (npes == 2) {
        print_median("pingpong_by_waits", with_waits, TRIPS, TRIPS);
        print_median("pingpong_by_loads", with_loads, TRIPS, TRIPS);
        require(ball == count, "the ping-pong");
    }

    const long turns = HAND_OVERS / npes + 1;
    print_median("lock_hand_over", contend, turns, turns * npes);
    require(me != 0 || shmem_test_lock(&lock) == 0, "the lock");
    shmem_finalize();
    return 0;
}
