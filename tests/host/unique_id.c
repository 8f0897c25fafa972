/*
 * Starts jobs from a unique ID. Its first argument names the case, and unique_id.sh checks the
 * output. The cases fork their PEs, except `make` and `join`, which pass the ID in a file.
 */
#include "../support/check.h"
#include "boot/id_wire.h"

#include <shmemx.h>
#include <sys/wait.h>
#include <unistd.h>

static shmemx_unique_id_t id;
static char **arguments;

static void work(int pe, int npes)
{
    static long word;
    long sum = pe;

    CHECK(shmem_my_pe() == pe && shmem_n_pes() == npes);
    shmem_long_p(&word, pe + 1, (pe + 1) % npes);
    shmem_barrier_all();
    CHECK(word == (pe + npes - 1) % npes + 1);
    CHECK(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &sum, 1) == 0 &&
          sum == npes * (npes - 1L) / 2);
}

/* Returns the status for the process: the negated error. */
static int run_pe(int pe, int npes, void (*then)(int pe))
{
    const int status = shmemx_init_unique_id(&id, pe, npes);

    if (status != 0)
        return -status;
    work(pe, npes);
    if (then)
        then(pe);
    shmem_finalize();
    return 0;
}

static void fork_pe(int pe, int npes, void (*then)(int pe))
{
    const pid_t child = fork();

    CHECK(child >= 0);
    if (child == 0)
        _exit(run_pe(pe, npes, then));
}

static void expect_children(int count, int wanted)
{
    for (int status; count-- > 0;)
        CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == wanted);
}

static void make_id(void)
{
    CHECK(shmemx_get_unique_id(&id) == 0);
}

/* Returns a connection to the ID's own server, or -1 if that has stopped listening. */
static int call_server(void)
{
    hy_id_t decoded;
    hy_id_address_t address;

    memcpy(&decoded, &id, sizeof id);
    address.ipv4 = (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = decoded.port, .sin_addr = decoded.ipv4[0]};
    CHECK(!decoded.is_ipv6 && address.ipv4.sin_addr.s_addr == htonl(INADDR_LOOPBACK));

    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connection >= 0);
    if (connect(connection, &address.any, sizeof address.ipv4) == 0)
        return connection;
    CHECK(close(connection) == 0);
    return -1;
}

static void run_job(int npes, void (*then)(int pe), int status)
{
    make_id();
    for (int pe = 0; pe < npes; pe++)
        fork_pe(pe, npes, then);
    expect_children(npes, status);
}

static void by_parent(void)
{
    run_job((int)strtol(arguments[0], NULL, 10), NULL, 0);
    CHECK(call_server() < 0);
}

/* The maker is a PE, and the job's second start has a new ID and the numbers reversed. */
static void restarts(void)
{
    static shmemx_unique_id_t second;

    make_id();

    const int pe = fork() == 0 ? 0 : 1;
    CHECK(shmemx_init_unique_id(&id, pe, 2) == 0);
    CHECK(call_server() < 0);
    CHECK(pe == 1 || shmemx_get_unique_id(&second) == 0);
    CHECK(shmem_broadcastmem(SHMEM_TEAM_WORLD, &id, &second, sizeof id, 0) == 0);
    shmem_finalize();
    CHECK(run_pe(1 - pe, 2, NULL) == 0);
    if (pe == 1)
        expect_children(1, 0);
}

/* Silent callers fill the server, and others send junk, half a hello, or a hello without the token.
 */
static void among_junk(void)
{
    enum { CALLERS = 200 };
    uint64_t seed = 1, junk[40];

    make_id();
    fork_pe(0, 3, NULL);
    for (int i = 0; i < CALLERS; i++) {
        const int connection = call_server();
        const hy_id_hello_t stranger = {.pe = 1, .npes = 3};

        CHECK(connection >= 0);
        for (size_t k = 0; k < COUNT(junk); k++)
            junk[k] = next_random(&seed) * next_random(&seed);
        if (i % 4 == 1)
            (void)send(connection, junk, next_random(&seed) % sizeof junk, MSG_NOSIGNAL);
        if (i % 4 == 2)
            (void)send(connection, &stranger, sizeof stranger, MSG_NOSIGNAL);
        if (i % 8 == 3)
            CHECK(close(connection) == 0);
        if (i == CALLERS / 2)
            fork_pe(1, 3, NULL);
    }
    fork_pe(2, 3, NULL);
    expect_children(3, 0);
}

/* The greeting is all that a silent caller gets. */
static void drops_slow_caller(void)
{
    char greeting[64];

    make_id();

    const int connection = call_server();
    CHECK(recv(connection, greeting, sizeof greeting, MSG_WAITALL) == sizeof(uint64_t));
    CHECK(run_pe(0, 1, NULL) == 0);
}

static void some_are_missing(void)
{
    make_id();
    fork_pe(0, 7, NULL);
    fork_pe(2, 7, NULL);
    fork_pe(6, 7, NULL);
    expect_children(3, -SHMEMX_ERROR_PEER);
    CHECK(call_server() < 0);
}

static void same_number(void)
{
    make_id();
    fork_pe(1, 3, NULL);
    fork_pe(1, 3, NULL);
    expect_children(2, -SHMEMX_ERROR_PEER);
}

static void other_size(void)
{
    make_id();
    fork_pe(0, 3, NULL);
    fork_pe(1, 4, NULL);
    expect_children(2, -SHMEMX_ERROR_PEER);
}

/* After a refusal, the process can still start. */
static void used_twice(void)
{
    make_id();
    CHECK(run_pe(0, 1, NULL) == 0);
    CHECK(run_pe(0, 1, NULL) == -SHMEMX_ERROR_PEER);
    make_id();
    CHECK(run_pe(0, 1, NULL) == 0);
}

static void damaged(void)
{
    make_id();
    id.bytes[17] ^= 4;
    CHECK(run_pe(0, 1, NULL) == -SHMEMX_ERROR_ARGUMENT);
}

static void bad_number(void)
{
    make_id();
    CHECK(run_pe(2, 2, NULL) == -SHMEMX_ERROR_ARGUMENT);
}

static void no_interface(void)
{
    CHECK(shmemx_get_unique_id(&id) == SHMEMX_ERROR_FAILED);
}

static void die_or_wait(int pe)
{
    if (pe == 1)
        _exit(1);
    shmem_barrier_all();
}

/* No launcher is there to end the others. */
static void one_dies(void)
{
    run_job(4, die_or_wait, 1);
}

static void exit_or_wait(int pe)
{
    if (pe == 1)
        shmem_global_exit(7);
    shmem_barrier_all();
}

static void global_exit(void)
{
    run_job(3, exit_or_wait, 7);
}

/* Arguments: FILE PE NPES. */
static void join(void)
{
    FILE *file = fopen(arguments[0], "rb");

    CHECK(file && fread(&id, sizeof id, 1, file) == 1 && fclose(file) == 0);
    exit(run_pe((int)strtol(arguments[1], NULL, 10), (int)strtol(arguments[2], NULL, 10), NULL));
}

static void make(void)
{
    FILE *file = fopen(arguments[0], "wb");

    make_id();
    CHECK(file && fwrite(&id, sizeof id, 1, file) == 1 && fclose(file) == 0);
    join();
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        TEST_CASE(by_parent) TEST_CASE(restarts) TEST_CASE(among_junk) TEST_CASE(drops_slow_caller)
            TEST_CASE(some_are_missing) TEST_CASE(same_number) TEST_CASE(other_size)
                TEST_CASE(used_twice) TEST_CASE(damaged) TEST_CASE(bad_number)
                    TEST_CASE(no_interface) TEST_CASE(one_dies) TEST_CASE(global_exit)
                        TEST_CASE(join) TEST_CASE(make)};

    CHECK(argc >= 2);
    arguments = argv + 2;
    find_case(cases, COUNT(cases), argv[1])();
    return EXIT_SUCCESS;
}
