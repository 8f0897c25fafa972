/* Topology detection: how this PE's GPU relates to the other PEs' GPUs. */
#ifndef HY_GPU_TOPOLOGY_H
#define HY_GPU_TOPOLOGY_H

/* Collective. Compares the PEs' GPUs, and stores the P2P levels and the plan that follow. */
void hy_gpu_detect_topology(const char *call, int ngpus);

#endif
