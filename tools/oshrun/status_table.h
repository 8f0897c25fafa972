/* Creating the status table, in which the PEs publish what they wait for. */
#ifndef HY_TOOLS_OSHRUN_STATUS_TABLE_H
#define HY_TOOLS_OSHRUN_STATUS_TABLE_H

#include "diag/status_table.h"

/* Makes the table, and the link in `folder` by which the PEs of the PMIx job `name` find it. */
hy_status_table_t *status_table_create(const char *folder, const char *name, int npes);

#endif
