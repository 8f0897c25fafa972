#include "util/memos.h"

#include "util/ending.h"
#include "util/system.h"
#include "util/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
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

static int threads_before_start;
static atomic_int dependencies_threads;
static hy_memo_judge_t *_Atomic judge;

static void move_to(hy_bulletin_t *to, int rank)
{
    atomic_store_explicit(&page, &to->pages[rank], memory_order_release);
    atomic_store_explicit(&bulletin, to, memory_order_release);
    hy_ending_share(&to->ending);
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

static int count_others_threads(void)
{
    return hy_count_threads(INT_MAX) - hy_thread_count();
}

void hy_memos_begin_start(int pe)
{
    hy_page_introduce(hy_memos_page(), hy_memos_have_launchers() ? home_rank : pe, getpid());
    hy_memos_set_phase(HY_PHASE_STARTING);
    threads_before_start = count_others_threads();
}

/* PMIx's thread may be left from an earlier init. */
void hy_memos_end_start(void)
{
    const int started = count_others_threads() - threads_before_start;

    if (started > atomic_load_explicit(&dependencies_threads, memory_order_relaxed))
        atomic_store_explicit(&dependencies_threads, started, memory_order_relaxed);
    hy_memos_set_phase(HY_PHASE_RUNNING);
}

bool hy_memos_program_has_one_thread(void)
{
    const int expected =
        1 + hy_thread_count() + atomic_load_explicit(&dependencies_threads, memory_order_relaxed);

    return hy_count_threads(expected + 1) == expected;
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

void hy_memos_set_judge(hy_memo_judge_t *new_judge)
{
    atomic_store_explicit(&judge, new_judge, memory_order_release);
}

hy_memo_t hy_memo_of(const hy_wait_t *wait, hy_memo_kind_t kind, const char *call)
{
    if (wait && wait->began == 0) {
        kind = HY_MEMO_PROGRESS;
        wait = NULL;
    }

    hy_memo_t memo = {.owner = (uint64_t)pthread_self(),
                      .began = wait ? wait->began : 0,
                      .stamp = wait ? wait->noted_at : hy_nanoseconds(),
                      .kind = kind};

    snprintf(memo.call, sizeof memo.call, "%s", call);
    return memo;
}

void hy_memo_post(hy_memo_t *memo, int awaited_pe)
{
    hy_memo_judge_t *const current = atomic_load_explicit(&judge, memory_order_acquire);

    if (memo->kind == HY_MEMO_PROGRESS) {
        memo->party = (hy_party_t){0};
        memo->what[0] = memo->detail[0] = '\0';
    }
    hy_page_write(hy_memos_page(), memo);
    if (current && hy_memo_blocks(memo))
        current(memo, awaited_pe);
}

void hy_memo_wait(const hy_wait_t *wait, hy_memo_kind_t kind, const char *call, const char *format,
                  ...)
{
    /* Traffic is no sign of progress: it may be one look of a long wait, as for a remote lock. */
    if (kind == HY_MEMO_TRAFFIC && wait && wait->began == 0)
        return;

    hy_memo_t memo = hy_memo_of(wait, kind, call);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(memo.what, sizeof memo.what, format, arguments);
    va_end(arguments);
    hy_memo_post(&memo, -1);
}

void hy_memo_answer_progress_request(const char *call)
{
    hy_memo_t memo = hy_memo_of(NULL, HY_MEMO_PROGRESS, call);

    hy_take_progress_request();
    hy_memo_post(&memo, -1);
}

void hy_memo_meeting(const hy_wait_t *wait, const char *call, const hy_party_t *party,
                     int awaited_pe)
{
    hy_memo_t memo = hy_memo_of(wait, HY_MEMO_MEETING, call);

    memo.party = *party;
    hy_memo_post(&memo, awaited_pe);
}
