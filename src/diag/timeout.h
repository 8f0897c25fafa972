/* HALYARD_TIMEOUT, in a job that oshrun does not watch. */
#ifndef HY_DIAG_TIMEOUT_H
#define HY_DIAG_TIMEOUT_H

#include "util/base.h"

/* Once the settings are read. The time counts from the first call. */
void hy_timeout_start(const char *call, bool has_other_hosts);

/* Once all PEs have met. The first call starts the time anew, so that all hosts agree on it. */
void hy_timeout_align(void);
void hy_timeout_stop(const char *call);

#endif
