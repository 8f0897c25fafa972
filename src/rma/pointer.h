/* Direct addresses of other PEs' symmetric memory. NULL where there is none. */
#ifndef HY_RMA_POINTER_H
#define HY_RMA_POINTER_H

#include "memory/region.h"

bool hy_pe_exists(const char *call, int pe);
bool hy_is_accessible(const char *call, const void *address, int pe);

/* What this PE's kernels and streams can do there without the proxy. */
halyard_p2p_level_t hy_gpu_access(hy_sym_offset_t location, int pe);

void *hy_pointer_for_cpu(const char *call, const void *address, int pe);
void *hy_pointer_for_kernels(const char *call, const void *address, int pe);

#endif
