/* Who runs a graph and when: what must not hold it up, and what it must not cost. */
#include "../support/graphs.h"
#include "../support/job.h"

#include <fcntl.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

static uint64_t *words;
static atomic_int flushed_files, flushed_folders, short_writes;

/* These stand in for the C library's, in Halyard too. */
int fsync(int fd)
{
    struct stat status;

    CHECK(fstat(fd, &status) == 0);
    atomic_fetch_add_explicit(S_ISDIR(status.st_mode) ? &flushed_folders : &flushed_files, 1,
                              memory_order_relaxed);
    return (int)syscall(SYS_fsync, fd);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    atomic_fetch_add_explicit(&short_writes, n > 1000, memory_order_relaxed);
    return syscall(SYS_pwrite64, fd, buf, n > 1000 ? 1000 : n, offset);
}

static int count_of(atomic_int *counter)
{
    return atomic_exchange_explicit(counter, 0, memory_order_relaxed);
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    CHECK(clock_gettime(clock, &now) == 0);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int await_semaphore(const uint64_t *args, uint64_t *result)
{
    *result = 1;
    return sem_wait((sem_t *)args[0]);
}

static int wait_at_barrier(const uint64_t *args, uint64_t *result)
{
    const int status = pthread_barrier_wait((pthread_barrier_t *)args[0]);

    *result = status == PTHREAD_BARRIER_SERIAL_THREAD;
    return status != 0 && !*result;
}

/* The callback and the read go on only when all communication is done. */
static void test_slow_blocking_tasks(void)
{
    enum { PIECES = 5, BYTES = 1000 };
    shmemx_graph_t g = new_graph(space, 0);
    char received[PIECES * BYTES];
    unsigned char *sent = pattern(sizeof received, me);
    int ends[2];
    sem_t semaphore;

    CHECK(pipe(ends) == 0 && sem_init(&semaphore, 0, 0) == 0);

    const shmemx_val_t slow =
        shmemx_graph_call(g, NOW, await_semaphore, 1, (shmemx_val_t[]){V(&semaphore)});
    const shmemx_val_t count =
        shmemx_graph_read(g, NOW, V(ends[0]), V(received), V(sizeof received), V(77));
    shmemx_val_t last = NOW;
    for (int i = 0; i < 10; i++)
        last = shmemx_graph_sync(
            g, shmemx_graph_atomic(g, last, SHMEMX_OP_SUM, V(words), V(1), V(next)));
    launch(g, NULL);
    CHECK(value_of(g, last) == 0 && shmem_uint64_atomic_fetch(words, next) == 10);
    CHECK(shmemx_graph_test(g, slow, NULL) == SHMEMX_PENDING);
    CHECK(shmemx_graph_test(g, ALL, NULL) == SHMEMX_PENDING);
    for (int i = 0; i < PIECES; i++) {
        CHECK(shmemx_graph_test(g, count, NULL) == SHMEMX_PENDING);
        CHECK(write(ends[1], sent + (size_t)i * BYTES, BYTES) == BYTES && usleep(1000) == 0);
    }
    CHECK(value_of(g, count) == sizeof received && is_filled(received, sizeof received, me));
    CHECK(sem_post(&semaphore) == 0 && value_of(g, slow) == 1);
    shmemx_graph_destroy(g);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    free(sent);
}

static void test_concurrent_blocking_tasks(void)
{
    enum { AT_ONCE = 6 };
    shmemx_graph_t g = new_graph(space, 0);
    pthread_barrier_t barrier;
    shmemx_val_t serials = V(0);

    CHECK(pthread_barrier_init(&barrier, NULL, AT_ONCE) == 0);
    for (int i = 0; i < AT_ONCE; i++)
        serials = shmemx_graph_offset(
            g, serials,
            shmemx_graph_call(g, NOW, wait_at_barrier, 1, (shmemx_val_t[]){V(&barrier)}), V(1));
    for (int n = 0; n < 3; n++) {
        launch(g, NULL);
        CHECK(value_of(g, serials) == 1);
    }
    shmemx_graph_destroy(g);
    CHECK(pthread_barrier_destroy(&barrier) == 0);
}

/* The second file is left open, and the third is only read. */
static void test_files_reach_the_disk(void)
{
    enum { BYTES = 4500 };
    char path[64];
    shmemx_graph_t g = new_graph(space, 0);

    snprintf(path, sizeof path, "graph-%d", (int)getpid());

    const shmemx_val_t file = shmemx_graph_open(g, NOW, V(path), O_WRONLY | O_CREAT | O_EXCL);
    shmemx_graph_close(g, shmemx_graph_write(g, NOW, file, V(arena), V(BYTES), V(0)), file);
    const shmemx_val_t left_open = shmemx_graph_open(g, ALL, V(path), O_RDWR);
    const shmemx_val_t again = shmemx_graph_open(g, ALL, V(path), O_RDONLY);
    shmemx_graph_close(g, shmemx_graph_read(g, NOW, again, V(arena + BYTES), V(BYTES), V(0)),
                       again);
    fill(arena, BYTES, me);
    run(g, NULL);
    CHECK(is_filled(arena + BYTES, BYTES, me) && count_of(&short_writes) == 4);
    CHECK(count_of(&flushed_files) == 2 && count_of(&flushed_folders) == 1);
    CHECK(fcntl((int)value_of(g, left_open), F_GETFD) < 0 && unlink(path) == 0);
    shmemx_graph_destroy(g);
}

static void test_rename(void)
{
    char paths[2][64], found[4] = "";
    shmemx_graph_t g = new_graph(space, 0);

    for (int i = 0; i < 2; i++) {
        snprintf(paths[i], sizeof paths[i], "graph-%d-%d", (int)getpid(), i);

        const shmemx_val_t file = shmemx_graph_open(g, NOW, V(paths[i]), O_WRONLY | O_CREAT);
        shmemx_graph_close(g, shmemx_graph_write(g, NOW, file, V(i ? "new" : "old"), V(3), V(0)),
                           file);
    }

    const shmemx_val_t renamed = shmemx_graph_rename(g, ALL, V(paths[1]), V(paths[0]));
    shmemx_graph_read(g, NOW, shmemx_graph_open(g, renamed, V(paths[0]), O_RDONLY), V(found), V(3),
                      V(0));
    run(g, NULL);
    CHECK(value_of(g, renamed) == 0 && strcmp(found, "new") == 0);
    CHECK(count_of(&flushed_files) == 2 && count_of(&flushed_folders) == 4);
    CHECK(access(paths[1], F_OK) != 0 && unlink(paths[0]) == 0);
    shmemx_graph_destroy(g);
}

typedef enum { BY_TESTS, BY_ORDINARY_TESTS, BY_A_WAIT, BY_NOBODY } driver_t;

/* A token goes round through the graphs, and then each tells its own program. */
static void test_driver(driver_t driver)
{
    shmemx_graph_t g = new_graph(space, 0);
    _Atomic uint64_t *done = (_Atomic uint64_t *)&words[1];
    shmemx_val_t last = NOW;

    for (int lap = 1; lap <= 3; lap++) {
        if (me != 0)
            last = shmemx_graph_wait_until(g, last, V(words), SHMEM_CMP_EQ, V(lap));
        last = shmemx_graph_atomic(g, last, SHMEMX_OP_REPLACE, V(words), V(lap), V(next));
        if (me == 0)
            last = shmemx_graph_wait_until(g, last, V(words), SHMEM_CMP_EQ, V(lap));
    }
    shmemx_graph_atomic(g, last, SHMEMX_OP_REPLACE, V(&words[1]), V(1), V(me));
    launch(g, NULL);
    while (driver == BY_TESTS && shmemx_graph_test(g, ALL, NULL) == SHMEMX_PENDING)
        continue;
    while (driver == BY_ORDINARY_TESTS && !shmem_uint64_test(&words[1], SHMEM_CMP_EQ, 1))
        continue;
    if (driver == BY_A_WAIT)
        shmem_uint64_wait_until(&words[1], SHMEM_CMP_EQ, 1);
    while (driver == BY_NOBODY && atomic_load_explicit(done, memory_order_acquire) == 0)
        usleep(100);
    CHECK(atomic_load_explicit(done, memory_order_acquire) == 1);
    shmemx_graph_destroy(g);
    clear_arena(16);
}

static void test_drivers(void)
{
    for (driver_t driver = BY_TESTS; driver <= (has_background_thread() ? BY_NOBODY : BY_A_WAIT);
         driver++)
        test_driver(driver);
}

static void test_idle_cost(void)
{
    shmemx_graph_t g = new_graph(space, 0);

    shmemx_graph_wait_until(g, NOW, V(words), SHMEM_CMP_EQ, V(1));
    launch(g, NULL);
    CHECK(usleep(30000) == 0);

    const double before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    CHECK(usleep(200000) == 0 && seconds_on(CLOCK_PROCESS_CPUTIME_ID) - before < 0.04);
    shmem_signal_set(words, 1, me);
    CHECK(value_of(g, ALL) == 0);
    shmemx_graph_destroy(g);
}

static void test_dot(void)
{
    shmemx_graph_t g = new_graph(space, 0);
    const shmemx_val_t wanted = shmemx_graph_label(g, shmemx_graph_param(g, 0), "a \"b\"\\\n&");
    char *text;
    size_t bytes;
    FILE *file = open_memstream(&text, &bytes);

    shmemx_graph_sync(g, shmemx_graph_wait_until(g, NOW, V(words), SHMEM_CMP_EQ, wanted));
    CHECK(shmemx_graph_dot(g, file) == 0 && strstr(text, "launch 0") && !strstr(text, "done"));
    launch(g, &(uint64_t){42});
    CHECK(value_of(g, wanted) == 42 && shmemx_graph_dot(g, file) == 0);
    CHECK(strstr(text, "n0 [label=\"0 param 0\\na \\\"b\\\"\\\\ &amp;\\ndone: 42\""));
    CHECK(strstr(text, "1 wait_until\\nrunning") && strstr(text, "2 sync\\nnot started"));
    CHECK(strstr(text, "n0 -> n1 [label=\" value\"]") && strstr(text, "n1 -> n2 [style=dashed]"));
    shmem_signal_set(words, 42, me);
    shmemx_graph_destroy(g);
    CHECK(fclose(file) == 0);
    free(text);
}

int main(int argc, char **argv)
{
    void (*const tests[])(void) = {test_slow_blocking_tasks,
                                   test_concurrent_blocking_tasks,
                                   test_files_reach_the_disk,
                                   test_rename,
                                   test_drivers,
                                   test_idle_cost,
                                   test_dot};

    start_job(argc, argv);
    words = (uint64_t *)arena;
    for (size_t i = 0; i < COUNT(tests); i++) {
        clear_arena(16);
        tests[i]();
    }
    return finish_job();
}
