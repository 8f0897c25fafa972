/* oshrun's side of the bulletin, on which the PEs say what they wait for. */
#ifndef HY_TOOLS_OSHRUN_BULLETIN_H
#define HY_TOOLS_OSHRUN_BULLETIN_H

#include "diag/status_table.h"

/* Makes one, and the link in `folder` by which the PEs of the PMIx job `name` find it. */
hy_status_table_t *bulletin_create(const char *folder, const char *name, int npes);

#endif
