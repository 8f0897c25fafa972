/* What has been found for each kind of path. */
#ifndef HY_TOOLS_OSHTEST_ROWS_H
#define HY_TOOLS_OSHTEST_ROWS_H

#include "buffers.h"
#include "runtime/paths.h"

/* The first four are the transfers of a round. */
typedef enum { SIGNAL, FENCE, QUIET, BARRIER, ATOMICS, GROWN_HEAP, TESTS } test_t;
extern const char *const test_names[TESTS];

enum { KINDS = HALYARD_PATH_REMOTE + 1 };

/* A pair has a PE, and the PE that it puts to. */
typedef struct {
    const char *caller, *memory, *kind;

    /* This PE's, until they are added up over all PEs. */
    struct {
        double pairs, rounds, wrong[TESTS];
        double microseconds, bytes_per_second; /* Sums over the pairs. */
    } sums;

    double lowest_bytes_per_second; /* 0 if there is no pair. */
    int slowest[2];
} row_t;

/* One caller's tests of one memory, between each PE and the one that is `shift` further on. */
typedef struct {
    const caller_t *caller;
    memory_t *memory;
    operands_t *operands;
    int shift;
    row_t *rows; /* One for each kind. */
} trial_t;

/* The PE that is so many shifts from this one. `shifts` may be negative. */
int trial_pe(const trial_t *trial, int shifts);

/* The row for the path between this PE and `pe`. */
row_t *trial_row(const trial_t *trial, int pe);

void rows_start(row_t rows[KINDS], const caller_t *caller, const memory_t *memory);

/* All PEs call this, and get the figures of the whole job. */
void rows_combine(row_t rows[KINDS]);

double row_count_wrong(const row_t *row);

/* All PEs call this. It returns the least of their values. */
double least_of_all(double value);

#endif
