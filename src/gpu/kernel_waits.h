/*
 * Finds out what kernels wait for. The proxy thread writes a dump request to the control block, and
 * one waiting GPU thread responds there with a report.
 */
#ifndef HY_GPU_KERNEL_WAITS_H
#define HY_GPU_KERNEL_WAITS_H

#include <stdint.h>

void hy_kernel_waits_start(void);

/* Only the proxy thread calls this. It makes a request if one is due, or handles the response. */
void hy_kernel_waits_poll(uint64_t now);

#endif
