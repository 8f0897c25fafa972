/* The routines of NVSHMEM's whose statements in the header suit CPUs as well as kernels. */
#include "api/halves.h"

#include <string.h>

#define HALYARD_NVSHMEM_COMMON(result, name, parameters, ...) \
    HALYARD_CPU result name parameters;                       \
    result name parameters                                    \
    {                                                         \
        __VA_ARGS__;                                          \
    }
#include <halyard/nvshmem/api.h>
