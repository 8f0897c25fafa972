/* Putting the profiler's library between the program and Halyard. */
#ifndef HY_TOOLS_OSHRUN_PROFILER_H
#define HY_TOOLS_OSHRUN_PROFILER_H

#include "options.h"

/* For --profile, and for the ranges that a profiler of NVTX wants. Else it does nothing. */
void profiler_prepare(options_t *options);

/* After the job: says so if it should have left a profile, and has not. */
void profiler_check(int status);

#endif
