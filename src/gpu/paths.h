/* What paths.c defines beyond gpu.h. */
#ifndef HY_GPU_PATHS_H
#define HY_GPU_PATHS_H

/* Collective. One PE says so, once, if GPU memory is reached far more slowly than it could be. */
void hy_gpu_warn_of_slow_path(const char *call);

#endif
