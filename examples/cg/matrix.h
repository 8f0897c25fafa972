/* A PE's rows of a square matrix, as a list of entries. */
#ifndef CG_MATRIX_H
#define CG_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rows and columns count from 0, in the whole matrix. Entries in one place add up. */
typedef struct {
    int64_t row, column;
    double value;
} entry_t;

typedef struct {
    int64_t size;       /* The whole matrix's rows. */
    int64_t first, end; /* This PE's. */
    entry_t *entries;
    size_t count, capacity;
} matrix_t;

/* The PEs get equal runs of rows. `pe` may be one past the last. */
int64_t first_row_of(int64_t size, int pe);

/* Returns NULL, or why the PEs cannot hold so many rows and entries. */
const char *matrix_start(matrix_t *matrix, int64_t size, double entries);

/* Ignores the rows of other PEs. */
void matrix_add(matrix_t *matrix, int64_t row, int64_t column, double value);

/* Both are collective, and end the job if they fail. */
matrix_t matrix_poisson(int side);
matrix_t matrix_read(const char *path);

#endif
