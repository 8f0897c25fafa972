/* Lays out the tables from which kernels carry out a forest's exchanges. */
#ifndef HY_SF_GPU_TABLES_H
#define HY_SF_GPU_TABLES_H

#include "sf/types.h"

/* The pointers are addresses on the GPU. */
typedef struct {
    hy_gpu_side_t sides[HY_SIDES];
    hy_gpu_roots_t by_root;
    bool has_shared_roots;    /* Some root has several leaves. */
    size_t bytes;             /* Of the tables. */
    size_t send_buffer_bytes; /* Of the send buffers that follow them. */
} hy_gpu_tables_t;

/*
 * Writes the tables to `image`, which is zeroed, for use after the two halves of `block`. With NULL
 * for both, only the sizes in the result are valid. No neighbour gets more than `max_tiles`.
 */
hy_gpu_tables_t hy_gpu_tables_lay_out(const char *call, const hy_forest_t *forest, size_t max_tiles,
                                      const char *block, char *image);

#endif
