#include "job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void die(const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "cg: PE %d: %s\n", shmem_my_pe(), text);
    shmem_global_exit(EXIT_FAILURE);
    abort();
}

void agree(const char *complaint)
{
    const int first = (int)-max_over_pes(complaint ? -shmem_my_pe() : -shmem_n_pes());

    if (first == shmem_n_pes())
        return;
    if (first == shmem_my_pe())
        die("%s", complaint);
    shmem_barrier_all(); /* Lasts until that PE has ended the job. */
    abort();
}

void check_halyard(int code)
{
    if (code != 0)
        die("%s", shmemx_strerror(code));
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    if (!memory)
        die("no memory for %zu items of %zu bytes; run more nodes, or a smaller problem", count,
            size);
    return memory;
}

void *allocate_symmetric(shmemx_space_t space, size_t count, size_t size)
{
    void *memory = shmemx_space_calloc(space, (size_t)max_over_pes((double)count) + 1, size);

    agree(memory ? NULL : "no symmetric memory; see the message above");
    return memory;
}

double sum_over_pes(double value)
{
    static double mine, all;

    mine = value;
    check_halyard(shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &all, &mine, 1));
    return all;
}

double max_over_pes(double value)
{
    static double mine, all;

    mine = value;
    check_halyard(shmem_double_max_reduce(SHMEM_TEAM_WORLD, &all, &mine, 1));
    return all;
}

double seconds(void)
{
    struct timespec now;

    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        die("cannot read the clock");
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
