/* The tests of ordering and completion. */
#ifndef HY_TOOLS_OSHTEST_ORDERING_H
#define HY_TOOLS_OSHTEST_ORDERING_H

#include "rows.h"

/*
 * All PEs call this. It runs each test once, with new data and the next size, and every other time
 * in the grown block. A PE prints its first wrong result for each test and kind of path.
 */
void ordering_run_round(const trial_t *trial);

#endif
