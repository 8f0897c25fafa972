/* Modules that the program loads with the driver, such as NVRTC's. */
#ifndef HY_GPU_MODULES_H
#define HY_GPU_MODULES_H

/* Copies hy_gpu.state into the modules that were added before the GPU was attached. */
void hy_modules_fill(const char *call);
void hy_modules_forget(const char *call);

#endif
