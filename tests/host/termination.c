/* The last PE ends in the way that the argument names, while the others wait or compute. */
#include "../support/check.h"

#include <shmem.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void say_goodbye(void)
{
    puts("exit handler ran");
    shmem_finalize();
}

int main(int argc, char **argv)
{
    static long never;

    CHECK(argc == 2);
    shmem_init();

    const int me = shmem_my_pe(), last = shmem_n_pes() - 1;
    const char *way = argv[1];

    printf("PE %d was here\n", me);
    shmem_barrier_all();
    if (strcmp(way, "all_return") == 0)
        return 0;
    if (strcmp(way, "after_finalize") == 0) {
        shmem_finalize();
        usleep(me == last ? 0 : 300000);
        puts("finished");
        return me == last ? 5 : 0;
    }
    if (me == 0) {
        printf("unfinished line");
        shmem_barrier_all();
        shmem_long_wait_until(&never, SHMEM_CMP_NE, 0);
    } else if (me != last) {
        CHECK(signal(SIGTERM, SIG_IGN) != SIG_ERR);
        for (;;)
            pause();
    }

    usleep(50000);
    if (strncmp(way, "global_exit", strlen("global_exit")) == 0) {
        CHECK(atexit(say_goodbye) == 0);
        shmem_global_exit(strcmp(way, "global_exit_0") == 0 ? 0 : 7);
    }
    if (strcmp(way, "killed") == 0)
        raise(SIGKILL);
    if (strcmp(way, "crashes") == 0)
        CHECK(signal(SIGSEGV, SIG_DFL) != SIG_ERR && raise(SIGSEGV) == 0);
    if (strcmp(way, "vanishes") == 0)
        _exit(0);
    return strcmp(way, "fails") == 0 ? 3 : 0;
}
