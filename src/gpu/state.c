#include "gpu/state.h"

hy_gpu_t hy_gpu;
