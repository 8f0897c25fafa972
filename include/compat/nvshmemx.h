/* NVSHMEM's extensions are in nvshmem.h, with its other names. */
#include "nvshmem.h"
