/* PE 0's output: a table whose rows appear as they are finished, and JSON. */
#ifndef HY_TOOLS_OSHTEST_REPORT_H
#define HY_TOOLS_OSHTEST_REPORT_H

#include "findings.h"

#include <stdio.h>

typedef struct {
    int nodes;
    bool gpu_is_tested;
    int count;
    row_t rows[MOST_CALLERS * MOST_MEMORIES * KINDS];
    findings_t findings;
} report_t;

bool report_is_right(const report_t *report);

void report_print_heading(const report_t *report);
void report_print_row(const row_t *row);
void report_print_conclusion(const report_t *report);

void report_write_json(const report_t *report, FILE *file);

#endif
