#include "diag/status.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Serves until the PEs have met, unless oshrun has one. */
static union {
    hy_status_table_t status_table;
    char room[sizeof(hy_status_table_t) + sizeof(hy_pe_status_t)];
} lone = {.status_table.count = 1};

static hy_status_table_t *home = &lone.status_table, *_Atomic status_table = &lone.status_table;
static int home_rank;
static hy_pe_status_t *_Atomic page = lone.status_table.pages;

static atomic_uint no_requests;
atomic_uint *_Atomic hy_progress_requests = &no_requests;
HY_THREAD_LOCAL unsigned hy_progress_requests_seen;

static void move_to(hy_status_table_t *to, int rank)
{
    atomic_store_explicit(&page, &to->pages[rank], memory_order_release);
    atomic_store_explicit(&status_table, to, memory_order_release);
    atomic_store_explicit(&hy_progress_requests, &to->progress_requests, memory_order_release);
}

static hy_status_table_t *map_if_bulletin(int fd, int pe)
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

/* A job can do without it, as in a container that cannot see oshrun. */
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

    hy_status_table_t *found = map_if_bulletin(fd, pe);
    (void)close(fd);
    if (found)
        move_to(home = found, home_rank = pe);
}

bool hy_status_has_launchers_table(void)
{
    return home != &lone.status_table;
}

bool hy_status_launchers_table_suits(int pe, int npes)
{
    return hy_status_has_launchers_table() && pe == home_rank &&
           npes == hy_status_table_count(home);
}

hy_status_table_t *hy_status_table(void)
{
    return atomic_load_explicit(&status_table, memory_order_acquire);
}

hy_pe_status_t *hy_own_status(void)
{
    return atomic_load_explicit(&page, memory_order_acquire);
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
        move_to(home, home_rank);
        return;
    }
    hy_status_set_phase(HY_PHASE_OTHER_TABLE);
    atomic_store_explicit(&shared->count, count, memory_order_relaxed);
    move_to(shared, rank);
    hy_status_set_phase(HY_PHASE_STARTING);
}

bool hy_status_is_dump_requested(uint64_t now)
{
    return now < atomic_load_explicit(&hy_status_table()->inquiry_ends, memory_order_relaxed);
}

void hy_status_begin_init(int pe)
{
    hy_pe_status_init(hy_own_status(), hy_status_has_launchers_table() ? home_rank : pe, getpid());
    hy_status_set_phase(HY_PHASE_STARTING);
}
