/* How a host's PEs share its GPUs. None of this needs CUDA. */
#ifndef HY_UTIL_GPUS_H
#define HY_UTIL_GPUS_H

#include "util/topology.h"

enum { HY_MOST_GPUS = 64 };

/* The GPUs that this process may use, counted without starting CUDA, which is slow. */
int hy_count_gpus(void);

/*
 * Sets CUDA_DEVICE_MAX_CONNECTIONS, if it is unset, for a node with `npes` PEs. Returns 0, or -1
 * with errno set.
 */
int hy_set_gpu_connections(int npes);
int hy_gpu_connections(int npes, int ngpus);

/* Unsets a value that Halyard chose for an enclosing job. The caller must have only one thread. */
int hy_unset_chosen_gpu_connections(void);

/*
 * Spreads `npes` PEs evenly over `ngpus` GPUs, and returns the GPU of `pe`. Each PE gets a GPU near
 * its processors unless all of those are full. Every PE computes the same assignment.
 */
int hy_choose_gpu(int pe, int npes, const cpu_set_t *of_pe, int ngpus, const cpu_set_t *near_gpu);

#endif
