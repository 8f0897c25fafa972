/* A watchdog thread that enforces HALYARD_TIMEOUT in a job that has no oshrun to do so. */
#ifndef HY_DIAG_TIMEOUT_H
#define HY_DIAG_TIMEOUT_H

#include "util/base.h"

/* Call this once the settings are read. The time counts from the first call. */
void hy_timeout_start(const char *call, bool has_other_hosts);

/*
 * Call this once all PEs have synchronized. The first call restarts the time, so that all hosts
 * have the same deadline.
 */
void hy_timeout_align(void);
void hy_timeout_stop(const char *call);

#endif
