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
    hy_bulletin_t bulletin;
    char room[sizeof(hy_bulletin_t) + sizeof(hy_page_t)];
} lone = {.bulletin.count = 1};

static hy_bulletin_t *home = &lone.bulletin, *_Atomic bulletin = &lone.bulletin;
static int home_rank;
static hy_page_t *_Atomic page = lone.bulletin.pages;

static atomic_uint no_requests;
atomic_uint *_Atomic hy_progress_requests = &no_requests;
HY_THREAD_LOCAL unsigned hy_progress_requests_seen;

static void move_to(hy_bulletin_t *to, int rank)
{
    atomic_store_explicit(&page, &to->pages[rank], memory_order_release);
    atomic_store_explicit(&bulletin, to, memory_order_release);
    atomic_store_explicit(&hy_progress_requests, &to->progress_requests, memory_order_release);
}

static hy_bulletin_t *map_if_bulletin(int fd, int pe)
{
    struct stat file;

    if (fstat(fd, &file) != 0 || file.st_uid != geteuid() || pe < 0 ||
        (size_t)file.st_size < hy_bulletin_bytes(pe + 1))
        return NULL;

    hy_bulletin_t *found =
        mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (found == MAP_FAILED)
        return NULL;
    if (found->magic == HY_BULLETIN_MAGIC)
        return found;
    (void)munmap(found, (size_t)file.st_size);
    return NULL;
}

/* A job can do without it, as in a container that cannot see oshrun. */
void hy_memos_find_launchers(const char *job, int pe)
{
    const char *folder = getenv(HY_JOB_VARIABLE);
    char path[PATH_MAX];

    if (!folder)
        return;
    snprintf(path, sizeof path, "%s/%s", folder, job);

    const int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return;

    hy_bulletin_t *found = map_if_bulletin(fd, pe);
    (void)close(fd);
    if (found)
        move_to(home = found, home_rank = pe);
}

bool hy_memos_have_launchers(void)
{
    return home != &lone.bulletin;
}

bool hy_memos_launchers_suits(int pe, int npes)
{
    return hy_memos_have_launchers() && pe == home_rank && npes == hy_bulletin_count(home);
}

hy_bulletin_t *hy_memos_bulletin(void)
{
    return atomic_load_explicit(&bulletin, memory_order_acquire);
}

hy_page_t *hy_memos_page(void)
{
    return atomic_load_explicit(&page, memory_order_acquire);
}

void hy_memos_set_phase(hy_phase_t phase)
{
    hy_page_set_phase(hy_memos_page(), phase);
    if (phase == HY_PHASE_EXITING)
        atomic_store_explicit(&hy_memos_bulletin()->has_exits, true, memory_order_release);
}

void hy_memos_share(hy_bulletin_t *shared, int count, int rank)
{
    if (!shared) {
        move_to(home, home_rank);
        return;
    }
    hy_memos_set_phase(HY_PHASE_APART);
    atomic_store_explicit(&shared->count, count, memory_order_relaxed);
    move_to(shared, rank);
    hy_memos_set_phase(HY_PHASE_STARTING);
}

bool hy_memos_are_asked_for(uint64_t now)
{
    return now < atomic_load_explicit(&hy_memos_bulletin()->inquiry_ends, memory_order_relaxed);
}

void hy_memos_begin_start(int pe)
{
    hy_page_introduce(hy_memos_page(), hy_memos_have_launchers() ? home_rank : pe, getpid());
    hy_memos_set_phase(HY_PHASE_STARTING);
}
