/*
 * PE 0 exits without finalizing. PEs 1 and 2 then both wait for something that the link to PE 2
 * holds up, for longer than it takes to end a job that is stuck. The argument names what that is.
 */
#include "../support/leaving.h"

#include <errno.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SENDER = 1, RECEIVER = 2, WORDS = 1 << 17, DELAY_MS = 1300 };

static const char *way;
static long go, reply, fetched, one = 1, source[WORDS], dest[WORDS];
static uint64_t arrived;
static atomic_llong delayed_until;
static atomic_int refusals;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static long long milliseconds(void)
{
    struct timespec now;

    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* UCX reads its TCP sockets with this. */
ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    if (milliseconds() >= atomic_load_explicit(&delayed_until, memory_order_relaxed))
        return recvfrom(fd, buf, n, flags, NULL, NULL);
    atomic_fetch_add_explicit(&refusals, 1, memory_order_relaxed);
    usleep(1000);
    errno = EAGAIN;
    return -1;
}

static void run_sender(shmem_team_t pair)
{
    usleep(100000);
    if (is("put") || is("put_then_stuck"))
        shmem_long_put_nbi(dest, source, WORDS, RECEIVER);
    if (is("signal"))
        shmem_long_put_signal_nbi(dest, source, WORDS, &arrived, 1, SHMEM_SIGNAL_SET, RECEIVER);
    if (is("atomic"))
        shmem_long_atomic_inc(&dest[WORDS - 1], RECEIVER);
    if (is("get"))
        shmem_long_get_nbi(&fetched, &one, 1, RECEIVER);
    if (is("fetch"))
        shmem_long_atomic_fetch_inc_nbi(&fetched, &one, RECEIVER);
    if (is("get") || is("fetch")) {
        shmem_long_wait_until(&fetched, SHMEM_CMP_EQ, 1);
        shmem_long_p(&dest[WORDS - 1], 1, RECEIVER);
    }
    if (is("collective"))
        shmem_team_sync(pair);
    shmem_long_wait_until(&reply, SHMEM_CMP_EQ, 1);
}

static void run_receiver(shmem_team_t pair)
{
    atomic_store_explicit(&delayed_until, milliseconds() + DELAY_MS, memory_order_relaxed);
    if (is("collective"))
        shmem_team_sync(pair);
    else if (is("signal"))
        shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
    else
        shmem_long_wait_until(&dest[WORDS - 1], SHMEM_CMP_EQ, 1);
    CHECK(atomic_load_explicit(&refusals, memory_order_relaxed) > 0);
    print_time();
    if (is("put_then_stuck"))
        shmem_long_wait_until(&reply, SHMEM_CMP_EQ, 1);
    shmem_long_p(&reply, 1, SENDER);
}

int main(int argc, char **argv)
{
    shmem_team_t pair;

    CHECK(argc == 2);
    way = argv[1];
    shmem_init();
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, SENDER, 1, 2, NULL, 0, &pair) == 0);

    /* This fetches the rkey, so that later puts are UCX's own. */
    if (shmem_my_pe() == SENDER)
        shmem_long_put(dest, source, WORDS, RECEIVER);
    shmem_barrier_all();
    source[WORDS - 1] = 1;

    /* During a long wait, all that the PEs have sent so far is acknowledged. */
    if (shmem_my_pe() == 0) {
        usleep(200000);
        shmem_long_p(&go, 1, RECEIVER);
        shmem_quiet();
        shmem_long_p(&go, 1, SENDER);
        return EXIT_SUCCESS;
    }
    shmem_long_wait_until(&go, SHMEM_CMP_EQ, 1);
    (shmem_my_pe() == SENDER ? run_sender : run_receiver)(pair);
    return EXIT_SUCCESS;
}
