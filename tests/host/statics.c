/* Static data keeps its contents, and is not shared by a fork. */
#include "../support/job.h"

#include <sys/wait.h>

static long initialised[3] = {11, 22, 33};
static const long constant[3] = {44, 55, 66};
static char huge[16 << 20];
static int is_child;

/* A child lacks its parent's other threads, so LeakSanitizer takes what they hold for leaks. */
int __lsan_is_turned_off(void); // NOLINT(bugprone-reserved-identifier)
int __lsan_is_turned_off(void)
{
    return is_child;
}

static void test_contents(void)
{
    CHECK(shmem_long_g(&initialised[2], next) == 33);
    CHECK(shmem_char_g(&huge[12345678], next) == 'm' &&
          shmem_char_g(&huge[sizeof huge - 1], next) == 0);
    CHECK(shmem_long_g(&constant[1], next) == 55 && shmem_long_atomic_fetch(constant, next) == 44);
    CHECK(shmem_addr_accessible(constant, next) && !shmem_addr_accessible(stdout, next));
    CHECK(shmem_ptr(initialised, me) == initialised);
}

static void test_fork(void)
{
    int status = -1, parent_has_written[2];
    char byte = 0;

    CHECK(pipe(parent_has_written) == 0);

    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        is_child = 1;
        CHECK(read(parent_has_written[0], &byte, 1) == 1);
        CHECK(initialised[0] == 11 && huge[12345678] == 'm');
        initialised[1] = -1;
        CHECK(setenv("SET_BY_CHILD", "1", 1) == 0);
        exit(EXIT_SUCCESS);
    }
    initialised[0] = 12;
    CHECK(write(parent_has_written[1], &byte, 1) == 1);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(initialised[1] == 22 && !getenv("SET_BY_CHILD"));
    shmem_barrier_all();
    CHECK(shmem_long_g(&initialised[0], next) == 12);
}

int main(int argc, char **argv)
{
    huge[12345678] = 'm';
    start_job(argc, argv);
    test_contents();
    test_fork();
    return finish_job();
}
