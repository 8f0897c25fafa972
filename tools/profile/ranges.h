/* NVTX ranges, for a profiler such as Nsight Systems. A build without CUDA has none. */
#ifndef HY_TOOLS_PROFILE_RANGES_H
#define HY_TOOLS_PROFILE_RANGES_H

#include "util/base.h"

/* For shmem_pcontrol. */
void hy_ranges_switch(bool on);

/* Returns whether it has pushed a range, which the caller must then pop. */
bool hy_range_push(const char *name);
void hy_range_pop(void);

#endif
