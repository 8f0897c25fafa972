#include "rows.h"

#include <math.h>
#include <string.h>

const char *const test_names[TESTS] = {"signal",  "fence",   "quiet",
                                       "barrier", "atomics", "grown heap"};

int trial_pe(const trial_t *trial, int shifts)
{
    const long npes = shmem_n_pes();

    return (int)((shmem_my_pe() + (long)shifts * trial->shift % npes + npes) % npes);
}

/* Only the proxy reaches the host heap for a GPU, even on its own node. */
row_t *trial_row(const trial_t *trial, int pe)
{
    halyard_path_t path;

    halyard_describe_path(trial->memory->space, pe, &path);
    if (path.kind == HALYARD_PATH_MAPPED && trial->caller->is_on_gpu &&
        trial->memory->space == SHMEMX_SPACE_HOST)
        path.kind = HALYARD_PATH_UNMAPPED;
    return &trial->rows[path.kind];
}

void rows_start(row_t rows[KINDS], const caller_t *caller, const memory_t *memory)
{
    static const char *const kinds[KINDS] = {"mapped", "unmapped", "remote"};

    for (int kind = 0; kind < KINDS; kind++)
        rows[kind] = (row_t){.caller = caller->name, .memory = memory->name, .kind = kinds[kind]};
}

double least_of_all(double value)
{
    static double mine, least;

    mine = value;
    (void)shmem_double_min_reduce(SHMEM_TEAM_WORLD, &least, &mine, 1); /* Its failures are fatal. */
    return least;
}

static void combine(row_t *row)
{
    static double sums[sizeof row->sums / sizeof(double)];
    const bool has_pairs = row->sums.pairs > 0;
    const double lowest = least_of_all(has_pairs ? row->lowest_bytes_per_second : INFINITY);
    const bool is_slowest = has_pairs && row->lowest_bytes_per_second == lowest;
    const double npes = shmem_n_pes();
    const double pair =
        least_of_all(is_slowest ? row->slowest[0] * npes + row->slowest[1] : INFINITY);

    memcpy(sums, &row->sums, sizeof sums);
    (void)shmem_double_sum_reduce(SHMEM_TEAM_WORLD, sums, sums, sizeof sums / sizeof *sums);
    memcpy(&row->sums, sums, sizeof sums);
    if (row->sums.pairs == 0)
        return;
    row->lowest_bytes_per_second = lowest;
    row->slowest[0] = (int)((long)pair / shmem_n_pes());
    row->slowest[1] = (int)((long)pair % shmem_n_pes());
}

void rows_combine(row_t rows[KINDS])
{
    for (int kind = 0; kind < KINDS; kind++)
        combine(&rows[kind]);
}

double row_count_wrong(const row_t *row)
{
    double wrong = 0;

    for (int test = 0; test < TESTS; test++)
        wrong += row->sums.wrong[test];
    return wrong;
}
