/* Prints how many messages a hand-over of a contended lock takes, between nodes over TCP. */
#include "../support/check.h"

#include <shmem.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HAND_OVERS = 1200 };

static long lock, sent, total;

/* UCX sends each small message with this. */
ssize_t send(int fd, const void *data, size_t bytes, int flags);
ssize_t send(int fd, const void *data, size_t bytes, int flags)
{
    __atomic_fetch_add(&sent, 1, __ATOMIC_RELAXED);
    return syscall(SYS_sendto, fd, data, bytes, flags, NULL, 0);
}

static void contend(int turns)
{
    shmem_barrier_all();
    for (int i = 0; i < turns; i++) {
        shmem_set_lock(&lock);
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
}

int main(void)
{
    shmem_init();

    /* The first turns make the connections. */
    contend(shmem_n_pes());
    total = -__atomic_load_n(&sent, __ATOMIC_RELAXED);
    contend(HAND_OVERS / shmem_n_pes());
    total += __atomic_load_n(&sent, __ATOMIC_RELAXED);
    CHECK(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &total, &total, 1) == 0);
    if (shmem_my_pe() == 0)
        printf("%ld\n", total / HAND_OVERS);
    shmem_finalize();
    return 0;
}
