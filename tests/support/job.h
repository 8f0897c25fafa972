/*
 * A test job whose argument names the symmetric memory under test: host, static, served (static,
 * but reached by requests), pinned or device. Tests touch that memory only through shmemx_memcpy,
 * so that one program serves for all five.
 */
#ifndef TESTS_SUPPORT_JOB_H
#define TESTS_SUPPORT_JOB_H

#include "check.h"
#include "nodes.h"

#include <pthread.h>
#include <shmemx.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { ARENA_BYTES = 10 << 20 };

static int me, npes, next, previous;
static shmemx_space_t space;
static bool is_static, is_served;
static char *arena; /* ARENA_BYTES of that memory. */

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/* Runs before the library's constructor, as if the library had been opened late. */
static void start_thread_early(int argc, char **argv, char **environment)
{
    pthread_t thread;

    (void)environment;
    is_served = argc > 1 && strcmp(argv[1], "served") == 0;
    if (is_served)
        CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
}
__attribute__((section(".preinit_array"),
               used)) static void (*const early)(int, char **, char **) = start_thread_early;

static inline void start_job(int argc, char **argv)
{
    static _Alignas(64) char static_arena[ARENA_BYTES];

    CHECK(argc == 2);
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    next = (me + 1) % npes;
    previous = (me + npes - 1) % npes;
    is_static = is_served || strcmp(argv[1], "static") == 0;
    if (strcmp(argv[1], "pinned") == 0)
        space = SHMEMX_SPACE_PINNED;
    else if (strcmp(argv[1], "device") == 0)
        space = SHMEMX_SPACE_DEVICE;
    else
        CHECK(is_static || strcmp(argv[1], "host") == 0);
    arena = is_static ? static_arena : shmemx_space_calloc(space, 1, ARENA_BYTES);
    CHECK(arena != NULL);

    /* Proves that the path under test is the one taken. */
    CHECK(!shmem_ptr(arena, next) ==
          (space == SHMEMX_SPACE_DEVICE || (is_served && npes > 1) || !is_on_node(next)));
}

static inline int finish_job(void)
{
    if (!is_static)
        shmem_free(arena);
    shmem_finalize();
    return EXIT_SUCCESS;
}

static inline void copy(void *dest, const void *source, size_t bytes)
{
    CHECK(shmemx_memcpy(dest, source, bytes) == 0);
}

static inline bool holds(const void *memory, const void *expected, size_t bytes)
{
    char *found = malloc(bytes + 1);

    CHECK(found != NULL);
    copy(found, memory, bytes);

    const bool same = memcmp(found, expected, bytes) == 0;
    free(found);
    return same;
}

/* Collective: zeroes the start of the arena once all PEs are done with it. */
static inline void clear_arena(size_t bytes)
{
    char *zeros = calloc(1, bytes);

    CHECK(zeros != NULL);
    shmem_barrier_all();
    copy(arena, zeros, bytes);
    shmem_barrier_all();
    free(zeros);
}

/* Collective: the world with its first two PEs swapped. From three PEs on, that has no stride. */
static inline shmem_team_t create_listed_team(void)
{
    int *pes = calloc((size_t)npes, sizeof *pes);
    shmem_team_t team;

    CHECK(pes != NULL);
    for (int member = 0; member < npes; member++)
        pes[member] = member < 2 && npes > 1 ? 1 - member : member;
    CHECK(shmemx_team_create(pes, npes, 0, NULL, 0, &team) == 0);
    free(pes);
    return team;
}

/* A value that differs by PE and index, is never 0, and needs more than 32 bits if it may. */
#define SAMPLE(type, pe, index) ((type)(0x300000001LL + 16LL * (pe) + (index)))

#endif
