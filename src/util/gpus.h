/* How a host's PEs share its GPUs. None of this needs CUDA. */
#ifndef HY_UTIL_GPUS_H
#define HY_UTIL_GPUS_H

#include "util/base.h"

/* The GPUs that this process may use, counted without starting CUDA, which is slow. */
int hy_count_gpus(void);

/* The same for a value of CUDA_VISIBLE_DEVICES, or NULL. A MIG instance counts as a GPU. */
int hy_count_listed_gpus(const char *visible, int on_host);

/*
 * The GPUs that a node's PEs have between them. A launcher may show each PE only its own, so a list
 * of one does not mean that they share it, unless an MPS daemon suggests so.
 */
int hy_guess_gpus_of_node(void);

#define HY_MPS_PIPES "CUDA_MPS_PIPE_DIRECTORY"
bool hy_mps_has_socket(void);

/* oshrun sets this to "on" if its PEs run under MPS, and to "off" if the user knows they do not. */
#define HY_MPS_VARIABLE "HALYARD_MPS"
bool hy_oshrun_says_mps_is(const char *state);

/*
 * Sets CUDA_DEVICE_MAX_CONNECTIONS, if it is unset, for a node with `npes` PEs. Returns 0, or -1
 * with errno set.
 */
int hy_set_gpu_connections(int npes, int ngpus);
int hy_gpu_connections(int npes, int ngpus);

/* Unsets a value that Halyard chose for an enclosing job. The caller must have only one thread. */
int hy_unset_chosen_gpu_connections(void);

#endif
