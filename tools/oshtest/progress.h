/* A line of progress on the terminal, if PE 0 has one. */
#ifndef HY_TOOLS_OSHTEST_PROGRESS_H
#define HY_TOOLS_OSHTEST_PROGRESS_H

#include "rows.h"

void progress_show(const trial_t *trial, int done, int total);
void progress_hide(void);

#endif
