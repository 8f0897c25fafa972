/* The report's section on GPUs. A build without CUDA takes it from without_cuda.c. */
#ifndef HY_TOOLS_OSHINFO_GPUS_H
#define HY_TOOLS_OSHINFO_GPUS_H

void print_gpus(void);

#endif
