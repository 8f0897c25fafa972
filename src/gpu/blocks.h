/* HALYARD_CHECK's table of symmetric blocks, in which kernels look up each access. */
#ifndef HY_GPU_BLOCKS_H
#define HY_GPU_BLOCKS_H

enum { HY_MOST_CHECKED_BLOCKS = 4096 };

/* Enters the static data and the live blocks in the table, if HALYARD_CHECK is on. */
void hy_gpu_blocks_start(const char *call);

#endif
