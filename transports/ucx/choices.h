/*
 * Chooses a PE's NIC, and how GPU memory crosses the network. These are pure functions of a
 * description, so they can be tested without the hardware.
 */
#ifndef HY_TRANSPORTS_UCX_CHOICES_H
#define HY_TRANSPORTS_UCX_CHOICES_H

#include "util/topology.h"

/* An active port of an RDMA device. */
typedef struct {
    char name[80];   /* As UCX_NET_DEVICES has it, such as "mlx5_0:1". */
    char subnet[48]; /* The same for InfiniBand ports that reach each other. Empty for Ethernet. */
    int rate;        /* In Gb/s. */
    cpu_set_t processors; /* Those near it. */
} hy_port_t;

/*
 * Spreads a host's PEs over its fastest ports, and returns the port of `pe`. Returns NULL if there
 * is no choice to make, or if the ports may not all reach each other. Ethernet ports are taken to
 * do so only if the user has listed them.
 */
const hy_port_t *hy_choose_port(const hy_port_t *ports, int nports, bool are_listed, int pe,
                                int npes, const cpu_set_t *of_pe);

/* Which NICs an endpoint uses. */
typedef enum {
    HY_NICS_NONE, /* It has only TCP. */
    HY_NICS_ONE,  /* All its RMA passes between the same two NICs. */
    HY_NICS_SEVERAL
} hy_nics_t;

/* `lanes` is what ucp_ep_print_info has printed. */
hy_nics_t hy_nics_of_lanes(const char *lanes);

typedef struct {
    size_t setting; /* HALYARD_GPU_NETWORK. */
    unsigned ucx_minor;
    bool ucx_has_cuda;
    bool has_nic;
    bool nic_registers_gpu;  /* By a peer-memory module or by dma-buf. */
    bool are_writes_ordered; /* All GPUs that map this one's memory see a NIC's completed writes. */
    bool can_flush_writes;
} hy_gpu_network_facts_t;

typedef struct {
    bool is_direct; /* UCX is given GPU memory. Otherwise that is staged. */
    bool is_slow;   /* The hardware could do better, or the user has asked for more. */
    const char *why;
} hy_gpu_network_choice_t;

hy_gpu_network_choice_t hy_choose_gpu_network(const hy_gpu_network_facts_t *facts);

#endif
