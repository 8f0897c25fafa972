/* A private CUDA MPS daemon, without which PEs that share a GPU are time-sliced. */
#ifndef HY_TOOLS_OSHRUN_MPS_H
#define HY_TOOLS_OSHRUN_MPS_H

#include "options.h"

#include <sys/types.h>

/*
 * Starts one if the options call for it, and points this process's environment at it. Returns its
 * process id, or 0. It is stopped when oshrun exits.
 */
pid_t mps_start(const options_t *options, const char *folder);

#endif
