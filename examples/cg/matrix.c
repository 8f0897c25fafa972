#include "matrix.h"

#include "job.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* The list, and the two compressed copies that are made from it. */
enum { BYTES_FOR_AN_ENTRY = sizeof(entry_t) + 2 * (sizeof(int) + sizeof(double)) };

int64_t first_row_of(int64_t size, int pe)
{
    const int npes = shmem_n_pes();

    return size / npes * pe + size % npes * pe / npes;
}

const char *matrix_start(matrix_t *matrix, int64_t size, double entries)
{
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double share = entries / shmem_n_pes();

    if (share > INT_MAX / 2 ||
        share * shmem_team_n_pes(SHMEM_TEAM_SHARED) * BYTES_FOR_AN_ENTRY > memory)
        return "the matrix is too large for these PEs; run on more nodes, or take a smaller one";
    *matrix = (matrix_t){.size = size,
                         .first = first_row_of(size, shmem_my_pe()),
                         .end = first_row_of(size, shmem_my_pe() + 1)};
    return NULL;
}

void matrix_add(matrix_t *matrix, int64_t row, int64_t column, double value)
{
    if (row < matrix->first || row >= matrix->end)
        return;
    if (matrix->count == matrix->capacity) {
        const size_t capacity = matrix->capacity / 2 * 3 + 1024;
        entry_t *grown =
            capacity < INT_MAX ? realloc(matrix->entries, capacity * sizeof *grown) : NULL;

        if (!grown)
            die("no room for more than %zu entries; run more PEs, on more nodes", matrix->count);
        matrix->entries = grown;
        matrix->capacity = capacity;
    }
    matrix->entries[matrix->count++] = (entry_t){row, column, value};
}

/* The 7-point Laplacian on a cube, with the boundary held at zero. */
matrix_t matrix_poisson(int side)
{
    const int64_t steps[] = {1, side, (int64_t)side * side}, size = steps[2] * side;
    matrix_t matrix = {0};

    agree(matrix_start(&matrix, size, 7.0 * (double)size));
    for (int64_t row = matrix.first; row < matrix.end; row++) {
        for (int axis = 2; axis >= 0; axis--)
            if (row / steps[axis] % side > 0)
                matrix_add(&matrix, row, row - steps[axis], -1);
        matrix_add(&matrix, row, row, 6);
        for (int axis = 0; axis <= 2; axis++)
            if (row / steps[axis] % side < side - 1)
                matrix_add(&matrix, row, row + steps[axis], -1);
    }
    return matrix;
}
