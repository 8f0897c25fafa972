/*
 * The checkpoint example, with a fault at one of its calls on files. FAULT is "kill" or "full",
 * then a PE, then the number of the call. A write gets half way before the fault.
 */
#include "../../examples/graph/checkpoint.c" /* NOLINT(bugprone-suspicious-include) */

#include "../support/check.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int calls;
static atomic_bool has_unflushed_data;

static bool is_hit(void)
{
    char *rest = getenv("FAULT");

    CHECK(rest != NULL);

    const long pe = strtol(rest + strlen("kill"), &rest, 10), call = strtol(rest, NULL, 10);
    return pe == shmem_my_pe() &&
           atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed) + 1 == call;
}

/* The pause lets the other PEs get as far as they can. */
static int fail(void)
{
    const char *fault = getenv("FAULT");

    CHECK(usleep(20000) == 0);
    if (fault && fault[0] == 'k')
        CHECK(kill(getpid(), SIGKILL) == 0);
    errno = ENOSPC;
    return -1;
}

/* These stand in for the C library's, in Halyard too. */
ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    const bool fails = is_hit();
    const ssize_t count = syscall(SYS_pwrite64, fd, buf, fails ? n / 2 : n, offset);

    atomic_store_explicit(&has_unflushed_data, true, memory_order_relaxed);
    return fails ? fail() : count;
}

int fsync(int fd)
{
    struct stat status;

    CHECK(fstat(fd, &status) == 0);
    if (is_hit())
        return fail();
    if (S_ISREG(status.st_mode))
        atomic_store_explicit(&has_unflushed_data, false, memory_order_relaxed);
    return 0;
}

int rename(const char *old, const char *new)
{
    CHECK(!atomic_load_explicit(&has_unflushed_data, memory_order_relaxed));
    return is_hit() ? fail() : renameat(AT_FDCWD, old, AT_FDCWD, new);
}
