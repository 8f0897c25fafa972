/* Launches the program's cooperative grids, whose blocks all run at once on all PEs. */
#ifndef HY_GPU_COLLECTIVE_LAUNCH_H
#define HY_GPU_COLLECTIVE_LAUNCH_H

#include "gpu/launch.h"

/* Returns a block that fits beside the latest such grid, for a kernel with one thread's work. */
hy_grid_t hy_gpu_spare_block(void);

#endif
