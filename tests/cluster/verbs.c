/* What a NIC does differently from TCP. The argument names the case, and rdma.sh runs them. */
#include "../support/check.h"

#include <shmemx.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define BYTES (2 * MIB)
enum { ROUNDS = 500 };

static const char table[BYTES] = {[0] = 1, [299] = 2, [9000] = 3, [99999] = 4, [BYTES - 1] = 5};
static const size_t sizes[] = {8, 300, 4096, 9001, 100000, BYTES};

static int me, next;
static char *inbox;
static uint64_t arrivals;

/* Afterwards the window of `symmetric` on the next PE has an rkey, if it can have one. */
static void fetch_rkey(const void *symmetric)
{
    static char scratch[40000];

    shmem_getmem(scratch, symmetric, sizeof scratch, next);
    shmem_getmem(scratch, symmetric, sizeof scratch, next);
    shmem_barrier_all();
}

static void expect_and_clear(const char *source, size_t bytes)
{
    CHECK(memcmp(inbox, source, bytes) == 0);
    memset(inbox, 0x55, bytes);
    shmem_barrier_all();
}

static void put_in_every_way(const char *source)
{
    for (const size_t *bytes = sizes; bytes < sizes + COUNT(sizes); bytes++) {
        const uint64_t before = shmem_signal_fetch(&arrivals);

        shmem_putmem(inbox, source, *bytes, next);
        shmem_barrier_all();
        expect_and_clear(source, *bytes);
        shmem_putmem_signal_nbi(inbox, source, *bytes, &arrivals, 1, SHMEM_SIGNAL_ADD, next);
        shmem_signal_wait_until(&arrivals, SHMEM_CMP_GT, before);
        expect_and_clear(source, *bytes);
    }
}

/* A NIC registers memory only for writing. */
static void read_only(void)
{
    FILE *file = fopen(me == 0 ? "table.0" : "table.1", "w+");

    CHECK(file && fwrite(table, 1, BYTES, file) == BYTES && fflush(file) == 0);

    const char *mapped = mmap(NULL, BYTES, PROT_READ, MAP_SHARED, fileno(file), 0);
    CHECK(mapped != MAP_FAILED && fclose(file) == 0);
    fetch_rkey(inbox);
    put_in_every_way(table);
    put_in_every_way(mapped);
    for (const size_t *bytes = sizes; bytes < sizes + COUNT(sizes); bytes++) {
        CHECK(shmem_broadcastmem(SHMEM_TEAM_WORLD, inbox, table, *bytes, 1) == 0);
        expect_and_clear(table, *bytes);
        CHECK(shmem_char_max_reduce(SHMEM_TEAM_WORLD, inbox, table, *bytes) == 0);
        expect_and_clear(table, *bytes);
    }
}

static long counter(const char *name)
{
    char path[256], text[32];

    /* The kernel caches the counters for 10 ms. */
    usleep(50000);
    snprintf(path, sizeof path, "%s/%s", getenv("rdma_counters"), name);

    FILE *file = fopen(path, "r");
    CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtol(text, NULL, 10);
}

/* Prints the device's packets and its two-sided sends for each operation, in hundredths. */
static void count(const char *name, bool puts, bool quiets)
{
    const long packets = counter("rcvd_pkts"), sends = counter("rdma_sends");
    long *word = (long *)inbox;

    for (long round = 1; round <= ROUNDS; round++) {
        if (puts)
            shmem_long_p(word, round, next);
        else
            CHECK(shmem_long_g(word, next) == ROUNDS);
        if (quiets)
            shmem_quiet();
    }
    shmem_quiet();
    printf("%s %ld %ld\n", name, (counter("rcvd_pkts") - packets) * 100 / ROUNDS,
           (counter("rdma_sends") - sends) * 100 / ROUNDS);
}

/* Small operations alone must bring the rkey. */
static void small_operations(void)
{
    for (int i = 0; i < 100 && me == 0; i++)
        CHECK(shmem_char_g(inbox, next) == 0);
    if (me == 0) {
        count("put", true, false);
        count("get", false, false);
        count("quiet", true, true);
    }
}

static size_t resident_bytes(void *block, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *states = malloc(bytes / page);
    size_t resident = 0;

    CHECK(states && mincore(block, bytes, states) == 0);
    for (size_t i = 0; i < bytes / page; i++)
        resident += (states[i] & 1) * page;
    free(states);
    return resident;
}

/* A NIC pins what is registered, so only windows that are much used may be. */
static void sparse(void)
{
    const size_t bytes = 1024 * MIB, window = 64 * MIB;
    char *array = shmem_align(2 * MIB, bytes);

    CHECK(array != NULL);
    for (size_t at = 0; at < bytes; at += window)
        shmem_char_p(array + at, 1, next);
    shmem_barrier_all();
    CHECK(resident_bytes(array, bytes) < window);
    fetch_rkey(array + bytes / 2);
    CHECK(resident_bytes(array, bytes) > window / 2 && resident_bytes(array, bytes) < 2 * window);

    /* The inbox starts the heap, so these transfers cross into the next window. */
    char *border = inbox + (size_t)(array + bytes / 2 - inbox) / window * window + window;
    fetch_rkey(border);
    shmem_putmem(border - MIB, table, BYTES, next);
    shmem_quiet();
    shmem_getmem(inbox, border - MIB, BYTES, next);
    shmem_barrier_all();
    CHECK(memcmp(border - MIB, table, BYTES) == 0 && memcmp(inbox, table, BYTES) == 0);
}

/* The script lets a PE pin 256 MiB, which is less than these windows and operands add up to. */
static void exceeds_limit(void)
{
    const size_t bytes = 384 * MIB, piece = 16 * MIB, large = 40 * MIB;
    char *symmetric = shmem_malloc(bytes), *private = malloc(bytes);

    CHECK(symmetric && private);
    for (size_t at = 0; at < bytes; at += 64 * MIB) {
        fetch_rkey(symmetric + at);
        shmem_putmem(symmetric + at, table, BYTES, next);
        shmem_barrier_all();
        CHECK(memcmp(symmetric + at, table, BYTES) == 0);
    }
    for (size_t at = 0; at < bytes - piece && me == 0; at += piece + 2 * MIB) {
        shmem_getmem(private + at, symmetric, piece, next);
        CHECK(memcmp(private + at, table, BYTES) == 0);
    }
    free(private);
    shmem_barrier_all();
    memset(symmetric, me, large);
    CHECK(shmem_broadcastmem(SHMEM_TEAM_WORLD, symmetric, symmetric, large, 1) == 0);
    CHECK(symmetric[0] == 1 && memcmp(symmetric, symmetric + 1, large - 1) == 0);
}

/* Verbs can hide registered pages from a child, or leave the parent with a copy of them. */
static void forks(void)
{
    static char data[BYTES];
    int status;

    memset(inbox, 0, BYTES);
    fetch_rkey(data);
    fetch_rkey(inbox);

    const pid_t child = fork();
    if (child == 0)
        _exit(data[BYTES / 2] + inbox[0] - inbox[1]);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    data[0] = 9;
    shmem_barrier_all();
    shmem_putmem(data, table, BYTES, next);
    shmem_barrier_all();
    CHECK(memcmp(data, table, BYTES) == 0);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {TEST_CASE(read_only) TEST_CASE(small_operations) TEST_CASE(
        sparse) TEST_CASE(exceeds_limit) TEST_CASE(forks)};

    shmem_init();
    me = shmem_my_pe();
    next = 1 - me;
    inbox = shmem_calloc(1, BYTES);
    CHECK(argc > 1 && shmem_n_pes() == 2 && inbox && !shmem_ptr(inbox, next));
    for (int i = 1; i < argc; i++) {
        find_case(cases, COUNT(cases), argv[i])();
        shmem_barrier_all();
    }
    shmem_finalize();
    return 0;
}
