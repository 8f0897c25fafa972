/* Where shmem.h used to be. */
#ifndef HALYARD_MPP_SHMEM_H
#define HALYARD_MPP_SHMEM_H

#include "../shmem.h"

/* halyard/deprecated.h gives these to C, and says why not to all of C++. */
#ifdef __cplusplus
extern "C" HALYARD_CPU int my_pe(void);
extern "C" HALYARD_CPU int num_pes(void);
#endif

#endif
