/* Latency and bandwidth. */
#ifndef HY_TOOLS_OSHTEST_SPEED_H
#define HY_TOOLS_OSHTEST_SPEED_H

#include "rows.h"

double seconds_now(void);

/* All PEs call this, and time their puts at the same time, as they would in a program. */
void speed_measure(const trial_t *trial);

#endif
