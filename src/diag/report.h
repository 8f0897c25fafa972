/* Tells the user what each PE of a bulletin is doing. */
#ifndef HY_DIAG_REPORT_H
#define HY_DIAG_REPORT_H

#include "diag/status_table.h"

/* Listens for a moment, and then prints a line for each group of PEs in the same state. */
void hy_report(hy_status_table_t *status_table);

#endif
