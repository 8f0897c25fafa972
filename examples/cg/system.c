#include "system.h"

#include <math.h>
#include <stdlib.h>

enum { LOCAL = 1, REMOTE = 2 };

/* Uneven, so that a value in the wrong place shows. */
double known_solution(int64_t row)
{
    return 1 + (double)((uint64_t)row * 0x9e3779b97f4a7c15U >> 60) / 16;
}

/* By a power of two, which changes no digit and keeps the squares of any file's numbers in range.
 */
static void rescale(matrix_t *matrix)
{
    double largest = 0;
    int exponent;

    for (size_t i = 0; i < matrix->count; i++)
        largest = fmax(largest, fabs(matrix->entries[i].value));
    (void)frexp(max_over_pes(largest), &exponent);
    for (size_t i = 0; i < matrix->count; i++)
        matrix->entries[i].value = ldexp(matrix->entries[i].value, -exponent);
}

static int ascending(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

static bool is_own(const matrix_t *matrix, int64_t column)
{
    return column >= matrix->first && column < matrix->end;
}

/* Returns their rows, sorted. */
static int64_t *find_ghosts(const matrix_t *matrix, int *nghosts)
{
    int64_t *ghosts = allocate(matrix->count, sizeof *ghosts);
    size_t count = 0;

    for (size_t i = 0; i < matrix->count; i++)
        if (!is_own(matrix, matrix->entries[i].column))
            ghosts[count++] = matrix->entries[i].column;
    qsort(ghosts, count, sizeof *ghosts, ascending);
    *nghosts = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || ghosts[i] != ghosts[i - 1])
            ghosts[(*nghosts)++] = ghosts[i];
    return ghosts;
}

static void renumber(system_t *system, matrix_t *matrix)
{
    int64_t *ghosts = find_ghosts(matrix, &system->nghosts);

    system->owners = allocate((size_t)system->nghosts, sizeof *system->owners);
    for (int i = 0, pe = 0; i < system->nghosts; i++) {
        while (ghosts[i] >= first_row_of(matrix->size, pe + 1))
            pe++;
        system->owners[i] =
            (shmemx_sf_root_t){pe, (size_t)(ghosts[i] - first_row_of(matrix->size, pe))};
    }
    for (size_t i = 0; i < matrix->count; i++) {
        entry_t *entry = &matrix->entries[i];

        entry->row -= matrix->first;
        system->b[entry->row] += entry->value * known_solution(entry->column);
        if (is_own(matrix, entry->column)) {
            entry->column -= matrix->first;
        } else {
            const int64_t *ghost =
                bsearch(&entry->column, ghosts, (size_t)system->nghosts, sizeof *ghosts, ascending);

            entry->column = system->nrows + (ghost - ghosts);
        }
    }
    free(ghosts);
}

static bool is_in(unsigned parts, const entry_t *entry, int nrows)
{
    return parts & (entry->column < nrows ? LOCAL : REMOTE);
}

/* Few rows have remote entries, so that part lists its rows. */
static csr_t compress(const matrix_t *matrix, int nrows, unsigned parts)
{
    int *next = allocate((size_t)nrows, sizeof *next);
    csr_t csr = {.rows = parts == REMOTE ? allocate((size_t)nrows, sizeof(int)) : NULL,
                 .starts = allocate((size_t)nrows + 1, sizeof(int))};

    for (size_t i = 0; i < matrix->count; i++)
        next[matrix->entries[i].row] += is_in(parts, &matrix->entries[i], nrows);
    for (int row = 0; row < nrows; row++) {
        const int length = next[row];

        if (csr.rows && length == 0)
            continue;
        if (csr.rows)
            csr.rows[csr.nrows] = row;
        next[row] = csr.nonzeros;
        csr.starts[++csr.nrows] = csr.nonzeros += length;
    }
    csr.columns = allocate((size_t)csr.nonzeros, sizeof *csr.columns);
    csr.values = allocate((size_t)csr.nonzeros, sizeof *csr.values);
    for (size_t i = 0; i < matrix->count; i++) {
        const entry_t *entry = &matrix->entries[i];

        if (is_in(parts, entry, nrows)) {
            csr.columns[next[entry->row]] = (int)entry->column;
            csr.values[next[entry->row]++] = entry->value;
        }
    }
    free(next);
    return csr;
}

static int by_place(const void *left, const void *right)
{
    const entry_t *a = left, *b = right;

    return a->row != b->row ? ascending(&a->row, &b->row) : ascending(&a->column, &b->column);
}

/* One entry for each place, in order, as cuSPARSE needs. So a file's order changes no digit. */
static void tidy(matrix_t *matrix)
{
    entry_t *entries = matrix->entries;
    size_t kept = 1;

    while (kept < matrix->count && by_place(&entries[kept - 1], &entries[kept]) < 0)
        kept++;
    if (kept >= matrix->count)
        return;
    qsort(entries, matrix->count, sizeof *entries, by_place);
    kept = 1;
    for (size_t i = 1; i < matrix->count; i++) {
        if (by_place(&entries[kept - 1], &entries[i]) == 0)
            entries[kept - 1].value += entries[i].value;
        else
            entries[kept++] = entries[i];
    }
    matrix->count = kept;
}

system_t system_create(matrix_t *matrix)
{
    system_t system = {
        .size = matrix->size, .first = matrix->first, .nrows = (int)(matrix->end - matrix->first)};

    system.b = allocate((size_t)system.nrows, sizeof *system.b);
    rescale(matrix);
    tidy(matrix);
    renumber(&system, matrix);
    system.whole = compress(matrix, system.nrows, LOCAL | REMOTE);
    system.local = compress(matrix, system.nrows, LOCAL);
    system.remote = compress(matrix, system.nrows, REMOTE);
    free(matrix->entries);
    return system;
}

static void free_csr(csr_t *csr)
{
    free(csr->rows);
    free(csr->starts);
    free(csr->columns);
    free(csr->values);
}

void system_destroy(system_t *system)
{
    free_csr(&system->whole);
    free_csr(&system->local);
    free_csr(&system->remote);
    free(system->owners);
    free(system->b);
}

shmemx_sf_t system_forest(const system_t *system, shmemx_space_t space)
{
    shmemx_sf_t halo;
    const int code =
        shmemx_sf_create(SHMEM_TEAM_WORLD, (size_t)system->nrows, (size_t)system->nghosts, NULL,
                         system->owners, sizeof(double), space, &halo);

    agree(code != 0 ? shmemx_strerror(code) : NULL);
    return halo;
}

static double row_product(const csr_t *csr, int row, const double *vector)
{
    double sum = 0;

    for (int i = csr->starts[row]; i < csr->starts[row + 1]; i++)
        sum += csr->values[i] * vector[csr->columns[i]];
    return sum;
}

/* The ghosts travel while the local part is worked out. */
void system_multiply(const system_t *system, shmemx_sf_t halo, double *vector, double *product)
{
    check_halyard(shmemx_sf_bcast_begin(halo, SHMEMX_TYPE_DOUBLE, 1, vector, vector + system->nrows,
                                        SHMEMX_OP_REPLACE));
    for (int row = 0; row < system->nrows; row++)
        product[row] = row_product(&system->local, row, vector);
    check_halyard(shmemx_sf_end(halo));
    for (int i = 0; i < system->remote.nrows; i++)
        product[system->remote.rows[i]] += row_product(&system->remote, i, vector);
}
