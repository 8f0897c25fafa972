/* The report's section on the network. A build without UCX takes it from without_ucx.c. */
#ifndef HY_TOOLS_OSHINFO_NETWORK_H
#define HY_TOOLS_OSHINFO_NETWORK_H

void print_network(void);

#endif
