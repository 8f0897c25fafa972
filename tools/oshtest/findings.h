/* Slow pairs of PEs, and why they are. */
#ifndef HY_TOOLS_OSHTEST_FINDINGS_H
#define HY_TOOLS_OSHTEST_FINDINGS_H

#include "rows.h"

enum { MOST_FINDINGS = 16 };

typedef struct {
    int pair[2];
    int pairs; /* How many of those that were tried are slow for the same reason. */
    char why[sizeof(halyard_path_t) + 64];
} finding_t;

typedef struct {
    int count;
    finding_t at[MOST_FINDINGS];
} findings_t;

/* All PEs call this. It adds the library's reasons for the pairs that the shifts make. */
void findings_add_known(findings_t *findings, const memory_t *memory, const int *shifts, int count);

/* Adds the slowest pair of a combined row, if it is far behind the others. */
void findings_add_measured(findings_t *findings, const row_t *row);

#endif
