#include "diag/status.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without oshrun's table, this one serves until the host's PEs share one. */
static union {
    hy_status_table_t status_table;
    char storage[sizeof(hy_status_table_t) + sizeof(hy_pe_status_t)];
} private_table = {.status_table.count = 1};

static hy_status_table_t *initial_table = &private_table.status_table,
                         *_Atomic status_table = &private_table.status_table;
static int initial_rank;
static hy_pe_status_t *_Atomic own_status = private_table.status_table.pes;

static atomic_uint no_requests;
atomic_uint *_Atomic hy_progress_requests = &no_requests;
HY_THREAD_LOCAL unsigned hy_progress_requests_seen;

static void switch_to(hy_status_table_t *to, int rank)
{
    atomic_store_explicit(&own_status, &to->pes[rank], memory_order_release);
    atomic_store_explicit(&status_table, to, memory_order_release);
    atomic_store_explicit(&hy_progress_requests, &to->progress_requests, memory_order_release);
}

static hy_status_table_t *map_if_status_table(int fd, int pe)
{
    struct stat file;

    if (fstat(fd, &file) != 0 || file.st_uid != geteuid() || pe < 0 ||
        (size_t)file.st_size < hy_status_table_bytes(pe + 1))
        return NULL;

    hy_status_table_t *found =
        mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (found == MAP_FAILED)
        return NULL;
    if (found->magic == HY_STATUS_TABLE_MAGIC)
        return found;
    (void)munmap(found, (size_t)file.st_size);
    return NULL;
}

/* Failures are silent, since a job can do without the table, as in a container that hides it. */
void hy_status_find_launchers_table(const char *job, int pe)
{
    const char *folder = getenv(HY_JOB_VARIABLE);
    char path[PATH_MAX];

    if (!folder)
        return;
    snprintf(path, sizeof path, "%s/%s", folder, job);

    const int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return;

    hy_status_table_t *found = map_if_status_table(fd, pe);
    (void)close(fd);
    if (found)
        switch_to(initial_table = found, initial_rank = pe);
}

bool hy_status_has_launchers_table(void)
{
    return initial_table != &private_table.status_table;
}

bool hy_status_launchers_table_suits(int pe, int npes)
{
    return hy_status_has_launchers_table() && pe == initial_rank &&
           npes == hy_status_table_count(initial_table);
}

hy_status_table_t *hy_status_table(void)
{
    return atomic_load_explicit(&status_table, memory_order_acquire);
}

hy_pe_status_t *hy_own_status(void)
{
    return atomic_load_explicit(&own_status, memory_order_acquire);
}

void hy_status_set_phase(hy_phase_t phase)
{
    hy_pe_status_set_phase(hy_own_status(), phase);
    if (phase == HY_PHASE_EXITING)
        atomic_store_explicit(&hy_status_table()->has_exits, true, memory_order_release);
}

void hy_status_share(hy_status_table_t *shared, int count, int rank)
{
    if (!shared) {
        switch_to(initial_table, initial_rank);
        return;
    }
    hy_status_set_phase(HY_PHASE_OTHER_TABLE);
    atomic_store_explicit(&shared->count, count, memory_order_relaxed);
    switch_to(shared, rank);
    hy_status_set_phase(HY_PHASE_STARTING);
}

bool hy_status_is_dump_requested(uint64_t now)
{
    return now < atomic_load_explicit(&hy_status_table()->dump_request_ends, memory_order_relaxed);
}

void hy_status_begin_init(int pe)
{
    hy_pe_status_init(hy_own_status(), hy_status_has_launchers_table() ? initial_rank : pe,
                      getpid());
    hy_status_set_phase(HY_PHASE_STARTING);
}
