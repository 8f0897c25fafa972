/*
 * A PE's share of A x = b, numbered for the product. Columns 0 to nrows - 1 are the PE's own rows.
 * The others that it needs follow: its ghosts, which are the leaves of a star forest.
 */
#ifndef CG_SYSTEM_H
#define CG_SYSTEM_H

#include "job.h"
#include "matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Compressed sparse rows. */
typedef struct {
    int nrows, nonzeros;
    int *rows; /* Which of the PE's rows these are, or NULL for all. */
    int *starts, *columns;
    double *values;
} csr_t;

typedef struct {
    int64_t size, first; /* Rows of the whole matrix, and this PE's first. */
    int nrows, nghosts;
    shmemx_sf_root_t *owners; /* Of the ghosts, in the order of their rows. */
    csr_t whole;
    csr_t local, remote; /* The same entries again: those in own columns, and the rest. */
    double *b;
} system_t;

/* Collective. It takes over the matrix's entries, and chooses b so that x is `known_solution`. */
system_t system_create(matrix_t *matrix);
void system_destroy(system_t *system);

double known_solution(int64_t row);

/* Collective: the forest from the PEs' rows to their ghosts, for doubles in `space`. */
shmemx_sf_t system_forest(const system_t *system, shmemx_space_t space);

/* Collective: product = A vector. `vector` has room for the ghosts. */
void system_multiply(const system_t *system, shmemx_sf_t halo, double *vector, double *product);

#ifdef __cplusplus
}
#endif

#endif
