/* What holds between nodes. The argument names the case, and network.sh says where it runs. */
#include "../support/check.h"

#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { LARGE = 8 << 20 };

static int me, npes, last;
static char *inbox, outbox[LARGE];
static long flag, words[1000];
static uint64_t signals[3];

static long peek(const void *word)
{
    return __atomic_load_n((const long *)word, __ATOMIC_ACQUIRE);
}

/* Calls nothing of the library's. */
static void compute_until(const void *word, long value)
{
    while (peek(word) != value)
        usleep(100);
}

static bool is_all(const char *data, char value, size_t bytes)
{
    return data[0] == value && memcmp(data, data + 1, bytes - 1) == 0;
}

/* The rkey of the last PE's heap arrives in the background, and UCX then does large transfers. */
static void fetch_key(void)
{
    for (int i = 0; i < 2 && me != last; i++)
        shmem_getmem(outbox, inbox, LARGE, last);
    shmem_barrier_all();
}

static void target_computes(void)
{
    if (me == last)
        compute_until(&flag, 1);
    if (me != 0)
        return;
    memset(outbox, 5, LARGE);
    for (size_t bytes = 1; bytes <= LARGE; bytes *= 8) {
        shmem_putmem_signal(inbox, outbox, bytes, &signals[0], 1, SHMEM_SIGNAL_ADD, last);
        shmem_quiet();
        memset(outbox, 0, bytes);
        shmem_getmem(outbox, inbox, bytes, last);
        CHECK(is_all(outbox, 5, bytes));
    }
    CHECK(shmem_uint64_atomic_swap(&signals[0], 0, last) == 8);
    shmem_long_p(&flag, 1, last);
}

/* After its puts and atomics, no PE calls the library until the other's have arrived. */
static void arrives_unasked(void)
{
    const int other = last - me;

    fetch_key();
    for (long round = 1; round <= 20 && (me == 0 || me == last); round++) {
        for (size_t i = 0; i < COUNT(words); i++)
            shmem_long_atomic_inc(&words[i], other);
        shmem_long_p(&flag, round, other);
        shmem_putmem_signal_nbi(inbox, outbox, 100000, &signals[0], 1, SHMEM_SIGNAL_ADD, other);
        while (peek(&words[COUNT(words) - 1]) < round || peek(&flag) < round ||
               peek(&signals[0]) < round)
            usleep(100);
    }
}

/* On one machine only. Returns the process of the last PE, once that has stopped. */
static pid_t stop_the_last(void)
{
    static int process;
    char path[64], state = 0;

    process = getpid();
    fetch_key();

    const pid_t stopped = shmem_int_g(&process, last);
    shmem_barrier_all();
    if (me != 0)
        return stopped;
    usleep(100000);
    CHECK(kill(stopped, SIGSTOP) == 0);
    snprintf(path, sizeof path, "/proc/%d/stat", stopped);
    while (state != 'T') {
        FILE *file = fopen(path, "r");

        CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1 && fclose(file) == 0);
    }
    return stopped;
}

/* None of these calls waits for its target, and neither does a quiet that has no business there. */
static void never_blocks(void)
{
    enum { MEDIUM = 500000 };
    const pid_t stopped = stop_the_last();
    static long fetched;
    shmem_ctx_t other;

    if (me == 0) {
        memset(outbox, 1, LARGE);
        shmem_putmem_signal(inbox, outbox, 100, &signals[0], 1, SHMEM_SIGNAL_SET, last);
        shmem_putmem_signal(inbox + 100, outbox, MEDIUM, &signals[1], 1, SHMEM_SIGNAL_SET, last);
        memset(outbox, 2, LARGE);
        shmem_putmem_signal_nbi(inbox + LARGE / 2, outbox, LARGE / 2, &signals[2], 1,
                                SHMEM_SIGNAL_SET, last);
        shmem_long_atomic_fetch_inc_nbi(&fetched, &flag, last);
        shmem_long_get_nbi(&words[1], &words[0], 1, last);
        shmem_fence();

        CHECK(shmem_ctx_create(0, &other) == 0);
        shmem_ctx_long_p(other, &flag, 7, 1);
        shmem_ctx_destroy(other);
        shmem_long_atomic_inc(&flag, 1);
        shmem_pe_quiet(&(int){1}, 1);
        CHECK(shmem_long_g(&flag, 1) == 8);
        CHECK(kill(stopped, SIGCONT) == 0);
    } else if (me == last) {
        compute_until(&signals[2], 1);
        CHECK(is_all(inbox + LARGE / 2, 2, LARGE / 2));
        compute_until(&signals[1], 1);
        CHECK(is_all(inbox + 100, 1, MEDIUM));
    }
}

static void *resume_later(void *process)
{
    usleep(500000);
    CHECK(kill(*(pid_t *)process, SIGCONT) == 0);
    return NULL;
}

static long peak_kib(void)
{
    struct rusage usage;

    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

/* A sender is held back before its messages take much memory, and none is lost. */
static void holds_back(void)
{
    enum { ADDS = 2000000 };
    pid_t stopped = stop_the_last();
    const long before = peak_kib();
    pthread_t thread;

    if (me == 0) {
        CHECK(pthread_create(&thread, NULL, resume_later, &stopped) == 0);
        for (int i = 0; i < ADDS; i++)
            shmem_long_atomic_inc(&flag, last);
        CHECK(pthread_join(thread, NULL) == 0 && peak_kib() - before < 24 * 1024);
    }
    shmem_barrier_all();
    CHECK(me != last || flag == ADDS);
}

/* Large transfers and small ones take different ways, and a fence or a signal orders them. */
static void keeps_order(void)
{
    enum { BYTES = 1 << 20 };

    fetch_key();
    for (long round = 1; round <= 90; round++) {
        if (me == 0) {
            memset(outbox, (int)round, BYTES);
            if (round % 3 == 0) {
                shmem_putmem_signal(inbox, outbox, BYTES, (uint64_t *)&flag, (uint64_t)round,
                                    SHMEM_SIGNAL_SET, last);
            } else {
                for (int i = 0; i < 100 && round % 3 == 1; i++)
                    shmem_char_p(inbox + i, 0, last);
                shmem_fence();
                shmem_putmem_nbi(inbox, outbox, BYTES, last);
                shmem_fence();
                shmem_long_atomic_set(&flag, round, last);
            }
        } else if (me == last) {
            shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
            CHECK(inbox[BYTES - 1] == round && is_all(inbox, (char)round, BYTES));
        }
        shmem_barrier_all();
    }
}

/* Each growth has an rkey of its own, and one transfer crosses several. */
static void heap_grows(void)
{
    char *block = NULL;

    for (size_t bytes = 1 << 20; bytes <= LARGE; bytes += 1 << 20) {
        CHECK((block = shmem_realloc(block, bytes)) != NULL);
        for (char value = 1; value <= 3; value++) {
            memset(outbox, value, bytes);
            shmem_putmem(block, outbox, bytes, (me + 1) % npes);
            shmem_barrier_all();
            CHECK(is_all(block, value, bytes));
            shmem_barrier_all();
        }
    }
}

/* The PE's own CPU atomics race those of PEs on its node and on others. */
static void atomics_race(void)
{
    static long done, sum, own;

    if (me == 0)
        for (; peek(&done) < npes - 1; own++)
            shmem_long_atomic_inc(&flag, 0);
    for (; me != 0 && own < 20000; own++) {
        if (own % 100 == 0)
            shmem_long_atomic_fetch_inc(&flag, 0);
        else
            shmem_long_atomic_inc(&flag, 0);
    }
    shmem_quiet();
    shmem_long_atomic_add(&done, me != 0, 0);
    CHECK(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &own, 1) == 0);
    CHECK(me != 0 || flag == sum);
}

/* The programs take turns, so messages do not ask for their acks. A quiet still needs one. */
static void takes_turns(void)
{
    for (long round = 1; round <= 200 && (me == 0 || me == last); round++) {
        if (me == last)
            compute_until(&flag, round);
        shmem_long_p(&flag, round, last - me);
        if (me == 0 && round % 10 == 0) {
            shmem_quiet();
        } else if (me == 0 && round % 10 == 5) {
            shmem_long_p(&words[0], round, last);
            shmem_long_p(&words[1], round, last);
        }
        if (me == 0)
            compute_until(&flag, round);
        else if (round % 10 == 5)
            compute_until(&words[1], round);
    }
}

/* The job ends while the last PE's connections are being made. */
static void ends_at_first_contact(void)
{
    for (int pe = 0; pe < last && me == last; pe++)
        shmem_long_atomic_inc(&flag, pe);
    if (me == last)
        shmem_long_p(&flag, 1, npes);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, -1);
}

static void stays_idle(void)
{
    const clock_t start = clock();

    sleep(2);
    CHECK(clock() - start < CLOCKS_PER_SEC / 25);
}

/* A PE that computes for longer than the time-out is not taken for lost. */
static void is_slow(void)
{
    if (me == last)
        sleep(3);
}

/* The last PE is not connected to all others yet. The sleep lets it accept pending connections. */
static void runs_out(void)
{
    const struct rlimit standard_streams = {3, 3};

    if (me == last) {
        usleep(300000);
        CHECK(setrlimit(RLIMIT_NOFILE, &standard_streams) == 0);
        for (int pe = 0; pe < last; pe++)
            shmem_long_g(&flag, pe);
    }
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

/* Both tell the script their state, and then wait for it to do harm. */
static void await_harm(bool with_traffic)
{
    shmem_barrier_all();
    if (me == last)
        printf("ready %d\n", (int)getpid());
    for (; with_traffic && peek(&flag) == 0; usleep(1000))
        shmem_long_g(&flag, (me + 1) % npes);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

static void talks(void)
{
    await_harm(true);
}

static void waits(void)
{
    await_harm(false);
}

/* Contexts come and go, with transfers under way, while the main thread is in barriers. */
static void *use_contexts(void *is_done)
{
    while (!peek(is_done)) {
        shmem_ctx_t ctx;

        CHECK(shmem_ctx_create(0, &ctx) == 0);
        for (int i = 0; i < 20; i++)
            shmem_ctx_long_atomic_inc(ctx, &flag, (me + 1) % npes);
        shmem_ctx_destroy(ctx);
    }
    return NULL;
}

static void pass_some_barrier(long round)
{
    static long psync[SHMEM_BARRIER_SYNC_SIZE];
    static void *block;

    switch (round % 5) {
    case 0:
        shmem_barrier_all();
        break;
    case 1:
        block = shmem_malloc(1);
        break;
    case 2:
        shmem_free(block);
        break;
    case 3:
        shmem_barrier(0, 0, npes, psync);
        break;
    default:
        shmem_init();
        shmem_finalize();
    }
}

/* There are more contexts than one message serves, and each numbers the PEs backwards. */
static void barrier_completes_contexts(void)
{
    enum { CONTEXTS = 7, SHARE = LARGE / 16 };
    shmem_ctx_t contexts[CONTEXTS];
    shmem_team_t backwards;
    pthread_t thread;
    long is_done = 0;

    fetch_key();
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, last, -1, npes, NULL, 0, &backwards) == 0);
    for (int i = 0; i < CONTEXTS; i++)
        CHECK(shmem_team_create_ctx(backwards, i % 2 ? SHMEM_CTX_SERIALIZED : 0, &contexts[i]) ==
              0);
    CHECK(pthread_create(&thread, NULL, use_contexts, &is_done) == 0);
    for (long round = 1; round <= 30; round++) {
        memset(outbox, (int)round, SHARE);
        for (size_t i = 0; i < CONTEXTS && me == 0; i++) {
            shmem_ctx_putmem_signal_nbi(contexts[i], inbox + i * SHARE, outbox, SHARE, &signals[0],
                                        1, SHMEM_SIGNAL_ADD, 0);
            shmem_ctx_long_p(contexts[i], &words[1 + i], round, 0);
            shmem_ctx_long_atomic_inc(contexts[i], &words[0], 0);
        }
        pass_some_barrier(round);
        if (me == last) {
            CHECK(peek(&signals[0]) == round * CONTEXTS && peek(&words[0]) == round * CONTEXTS);
            CHECK(peek(&words[CONTEXTS]) == round);
            CHECK(is_all(inbox, (char)round, (size_t)CONTEXTS * SHARE));
        }
        shmem_sync_all();
    }
    __atomic_store_n(&is_done, 1, __ATOMIC_RELEASE);
    CHECK(pthread_join(thread, NULL) == 0);
}

/* The puts cannot complete while their target is stopped, so nothing here may wait for them. */
static void leaves_contexts_alone(void)
{
    static long psync[SHMEM_BARRIER_SYNC_SIZE], lock;
    const pid_t stopped = stop_the_last();
    shmem_ctx_t private, shared;

    if (me != 0)
        return;
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &private) == 0 && shmem_ctx_create(0, &shared) == 0);
    shmem_ctx_long_p(private, &words[0], 1, last);
    shmem_barrier(0, 0, 1, psync);
    shmem_ctx_long_p(shared, &words[1], 1, last);
    shmem_quiet();
    shmem_set_lock(&lock);
    shmem_clear_lock(&lock);
    CHECK(kill(stopped, SIGCONT) == 0);
    shmem_ctx_destroy(private);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        TEST_CASE(target_computes) TEST_CASE(arrives_unasked) TEST_CASE(never_blocks)
            TEST_CASE(holds_back) TEST_CASE(keeps_order) TEST_CASE(heap_grows)
                TEST_CASE(atomics_race) TEST_CASE(stays_idle) TEST_CASE(takes_turns)
                    TEST_CASE(ends_at_first_contact) TEST_CASE(is_slow) TEST_CASE(runs_out)
                        TEST_CASE(talks) TEST_CASE(waits) TEST_CASE(barrier_completes_contexts)
                            TEST_CASE(leaves_contexts_alone)};

    CHECK(argc == 2);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    last = npes - 1;
    inbox = shmem_calloc(1, LARGE);
    CHECK(inbox && (me != 0 || !shmem_ptr(inbox, last)));
    find_case(cases, COUNT(cases), argv[1])();
    shmem_finalize();
    return 0;
}
