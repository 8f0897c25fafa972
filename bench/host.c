/*
 * The cost of CPU calls, beside the floor: the same work in plain C. Prints "name nanoseconds
 * floor" rows. Builds with any library's oshcc. With other than 2 PEs it times only the
 * collectives.
 */
#include "rounds.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST = 16 << 20, STRIDED = 1024, MOST_TERMS = 131072 };
enum { LATE_NS = 100000, LATE_CALLS = 200 };

/* Each has a page to itself. */
typedef struct {
    _Alignas(4096) long word;
    _Alignas(4096) long flag;
    _Alignas(4096) long bare_flag;
    _Alignas(4096) long lock;
} words_t;

static words_t static_words, *heap_words, *words;
static char *source, *dest, *own;
static double *work_arrays;
static long psync[2][SHMEM_REDUCE_SYNC_SIZE];
static int me, npes;
static size_t bytes;
static long last, wrong;

/* PE 0 repeats the statements, while the others go on to the barrier. */
#define ON_PE_0(name, ...)                              \
    static void name(long calls)                        \
    {                                                   \
        long *const word = &words->word, bad = 0;       \
                                                        \
        (void)word;                                     \
        for (long i = me ? calls : 0; i < calls; i++) { \
            __VA_ARGS__;                                \
        }                                               \
        wrong |= bad;                                   \
        last = calls - 1;                               \
    }

static void *(*volatile plain_copy)(void *, const void *, size_t) = memcpy;
static long added;

ON_PE_0(put_words, shmem_long_p(word, i, 1))
ON_PE_0(store_words, *(volatile long *)word = i)
ON_PE_0(get_words, bad |= shmem_long_g(word, 1) ^ 41)
ON_PE_0(load_words, bad |= *(volatile long *)word ^ 40)
ON_PE_0(ask_my_pe, bad |= shmem_my_pe())
ON_PE_0(add_remotely, bad |= shmem_long_atomic_fetch_add(word, 1, 1) ^ (41 + added++))
ON_PE_0(add_locally, __atomic_fetch_add(word, 1, __ATOMIC_ACQ_REL))
ON_PE_0(put_bytes, shmem_putmem(dest, source, bytes, 1))
ON_PE_0(copy_bytes, plain_copy(own, source, bytes))
ON_PE_0(put_strided, shmem_long_iput((long *)dest, (long *)source, 2, 1, STRIDED, 1))
ON_PE_0(copy_strided,
        for (size_t k = 0; k < STRIDED; k++)((volatile long *)own)[2 * k] = ((long *)source)[k])
ON_PE_0(lock_and_unlock, shmem_set_lock(&words->lock); shmem_clear_lock(&words->lock))

static void ping_pong(long calls)
{
    static long count;

    for (long i = 0; i < calls; i++) {
        count++;
        if (me == 1)
            shmem_long_wait_until(&words->flag, SHMEM_CMP_GE, count);
        shmem_long_p(&words->flag, count, 1 - me);
        if (me == 0)
            shmem_long_wait_until(&words->flag, SHMEM_CMP_GE, count);
    }
}

/* A plain store to the other PE's cache line, and a plain loop on one's own. */
static void hop(long hops)
{
    static long count;
    long *mine = &heap_words->bare_flag, *theirs = shmem_ptr(mine, 1 - me);

    for (long i = 0; i < hops; i++) {
        if (++count % 2 == me)
            __atomic_store_n(theirs, count, __ATOMIC_RELEASE);
        else
            while (__atomic_load_n(mine, __ATOMIC_ACQUIRE) != count)
                continue;
    }
}

static void hop_twice(long calls)
{
    hop(2 * calls);
}

static void barrier(long calls)
{
    for (long i = 0; i < calls; i++)
        shmem_barrier_all();
}

static void sum(long calls)
{
    for (long i = 0; i < calls; i++)
        shmem_double_sum_to_all((double *)dest + i % 2 * MOST_TERMS, (double *)source,
                                (int)(bytes / sizeof(double)), 0, 0, npes,
                                work_arrays + i % 2 * MOST_TERMS, psync[i % 2]);
}

static void allocate_and_free(long calls)
{
    for (long i = 0; i < calls; i++) {
        void *block = shmem_malloc(1000);

        wrong |= !block;
        shmem_free(block);
    }
}

/* Some libraries give no pointers, and spinning is no floor for more PEs than cores. */
static work_t *if_direct(work_t *floor)
{
    return npes == 2 && shmem_ptr(heap_words, 1 - me) ? floor : NULL;
}

static void measure_words(words_t *where, const char *get, const char *add, const char *pingpong)
{
    words = where;
    words->word = 40 + me;
    added = 0;
    measure(get, get_words, load_words);
    measure(add, add_remotely, add_locally);
    measure(pingpong, ping_pong, if_direct(hop_twice));
}

static void measure_transfers(void)
{
    static const size_t sizes[] = {8, 64, 256, 4096, 65536, 1 << 20, LARGEST};
    char name[32];

    words = heap_words;
    measure("my_pe", ask_my_pe, NULL);
    measure("p_heap", put_words, store_words);
    require(me == 0 || words->word == last, "p");
    measure_words(&static_words, "g_static", "fetch_add_static", "pingpong_static");
    measure_words(heap_words, "g_heap", "fetch_add_heap", "pingpong_heap");
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
        bytes = sizes[s];
        for (size_t i = 0; i < bytes; i++)
            source[i] = (char)(i * 7 + s + 1);
        snprintf(name, sizeof name, "put_%zu", bytes);
        measure(name, put_bytes, copy_bytes);
        require(me == 0 || memcmp(dest, source, bytes) == 0, name);
    }
    measure("iput_1024_stride_2", put_strided, copy_strided);
    for (size_t i = 0; i < STRIDED && me == 1; i++)
        require(((long *)dest)[2 * i] == ((long *)source)[i], "iput");
    measure("lock_pair", lock_and_unlock, add_locally);
}

static void measure_sum(size_t terms, work_t *floor)
{
    char name[32];

    bytes = terms * sizeof(double);
    for (size_t i = 0; i < terms; i++)
        ((double *)source)[i] = (double)(terms + i) + me;
    snprintf(name, sizeof name, "sum_%zu", bytes);
    measure(name, sum, floor);
    for (size_t i = 0; i < terms; i++)
        require(((double *)dest)[i] == npes * ((double)(terms + i) + (npes - 1) / 2.0), name);
}

static void measure_collectives(void)
{
    words = heap_words;
    measure("barrier_all", barrier, if_direct(hop));
    measure_sum(1, if_direct(hop));
    measure_sum(512, if_direct(hop_twice));
    measure_sum(MOST_TERMS, copy_bytes);
    measure("malloc_free", allocate_and_free, if_direct(hop_twice));
}

/* The PEs take turns to be late. */
static void late_barrier(long calls)
{
    for (long i = 0; i < calls; i++) {
        for (const double end = nanoseconds() + LATE_NS; i % npes == me && nanoseconds() < end;)
            continue;
        shmem_barrier_all();
    }
}

/* Each PE shares its processors with a busy process. A round must span many time slices. */
static void measure_beside_busy_process(void)
{
    const pid_t busy = fork();
    double times[ROUNDS];

    require(busy >= 0, "fork");
    if (busy == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
            _exit(EXIT_FAILURE);
        for (;;)
            (void)nanoseconds();
    }
    for (int round = 0; round < ROUNDS; round++)
        times[round] = time_round(late_barrier, LATE_CALLS) / LATE_CALLS;
    require(kill(busy, SIGKILL) == 0 && waitpid(busy, NULL, 0) == busy, "ending the busy process");
    if (me == 0)
        printf("%-20s %12.2f %12.2f\n", "late_barrier_busy", median(times), (double)LATE_NS);
}

int main(void)
{
    for (size_t i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
        psync[0][i] = psync[1][i] = SHMEM_SYNC_VALUE;
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    source = shmem_align(4096, LARGEST);
    dest = shmem_align(4096, LARGEST);
    own = shmem_align(4096, LARGEST);
    work_arrays = shmem_malloc(2 * MOST_TERMS * sizeof(double));
    heap_words = shmem_align(4096, sizeof *heap_words);
    require(source && dest && own && work_arrays && heap_words, "allocation");
    memset(heap_words, 0, sizeof *heap_words);

    if (npes == 2)
        measure_transfers();
    measure_collectives();
    if (npes == 2)
        measure_beside_busy_process();
    require(!wrong, "a value that was fetched");
    shmem_finalize();
    return 0;
}
