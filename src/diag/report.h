/* The report of what each PE in a status table is doing, for a timeout or a SIGUSR1. */
#ifndef HY_DIAG_REPORT_H
#define HY_DIAG_REPORT_H

#include "diag/status_table.h"

/* Collects wait records for 0.4 s, and then prints a line for each group of PEs in one state. */
void hy_report(hy_status_table_t *status_table);

#endif
