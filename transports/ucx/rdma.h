/* What Linux says of this host's RDMA devices, and of the memory that they may pin. */
#ifndef HY_TRANSPORTS_UCX_RDMA_H
#define HY_TRANSPORTS_UCX_RDMA_H

#include "ucx/choices.h"

/* Fills `ports` in the order of their PCI addresses, as GPUs are numbered. Returns how many. */
int hy_rdma_list_ports(hy_port_t ports[HY_MOST_DEVICES]);

/* Whether this process can open an RDMA device that has an active port. */
bool hy_rdma_is_present(void);

/* Whether any of `words`, which spaces separate, names an RDMA device. */
bool hy_rdma_names_device(const char *words);

/* The bytes that this process may pin, which are SIZE_MAX if it has no limit. */
size_t hy_rdma_pin_limit(void);

/* This format takes that limit in KiB. */
#define HY_PIN_LIMIT_ADVICE                                                                  \
    "the limit on locked memory is %zu KiB; raise it with ulimit -l unlimited, which Slurm " \
    "takes from the login node unless srun has --propagate=NONE"

#endif
