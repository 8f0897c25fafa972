/* PE 1 calls shmem_global_exit(argv[2]), while each PE has a line in the buffer of a file. */
#include "../support/check.h"

#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static const char *way;
static int me;
static void *block;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static FILE *create(const char *stem)
{
    char name[32];

    snprintf(name, sizeof name, "%s.%d", stem, me);

    FILE *file = fopen(name, "w");
    CHECK(file != NULL);
    return file;
}

/* It outlasts a launcher's timeout for a failed job, and the network's for a lost peer. */
static void save(void)
{
    usleep(is("slow") ? 2500000 : is("all") && me == 2 ? 1200000 : 0);
    CHECK(fputs("saved\n", create("saved")) >= 0);
    if (is("handler_fails"))
        _exit(9);
    while (is("handler_hangs"))
        pause();
}

static void free_block(void)
{
    shmem_free(block);
}

static void note_sigterm(int number)
{
    (void)number;
    _exit(write(STDOUT_FILENO, "SIGTERM\n", 8) != 8);
}

/* Holds the lock of a stream that is newer than the file, and so is flushed first. */
static void block_in_stdio(const char *mode)
{
    int ends[2];

    CHECK(pipe(ends) == 0);

    FILE *stream = fdopen(ends[*mode == 'w'], mode);
    CHECK(stream != NULL);
    while ((*mode == 'w' ? fputc('x', stream) : fgetc(stream)) != EOF)
        continue;
}

static void stay_away_from_the_library(void)
{
    sigset_t all;

    sigfillset(&all);
    if (is("sigterm"))
        CHECK(signal(SIGTERM, note_sigterm) != SIG_ERR);
    else
        CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    if (me == 2)
        block_in_stdio(is("stuck") ? "w" : "r");
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    way = argv[1];
    shmem_init();
    me = shmem_my_pe();
    block = shmem_malloc(1);

    /* NOLINTNEXTLINE(cert-env33-c) */
    FILE *file = is("piped") && me == 0 ? popen("cat >part && sleep 0.2 && mv part line.0", "w")
                                        : create("line");
    CHECK(file != NULL && fputs("buffered\n", file) >= 0);
    CHECK(atexit(save) == 0 && (!is("handler_waits") || atexit(free_block) == 0));
    shmem_barrier_all();
    if (is("finalized"))
        shmem_finalize();
    if (me == 1 || is("all")) {
        usleep(is("all") ? 0 : 200000);
        if (is("crashes"))
            raise(SIGKILL);
        shmem_global_exit((int)strtol(argv[2], NULL, 10));
    }
    if (me == 3 && !is("finalized"))
        shmem_barrier_all();
    stay_away_from_the_library();
}
