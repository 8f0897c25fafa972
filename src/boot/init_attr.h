/* Start-up with the allgather that the program passes to shmemx_init_attr. */
#ifndef HY_BOOT_INIT_ATTR_H
#define HY_BOOT_INIT_ATTR_H

#include "boot/boot.h"

/* Collective over the processes that `attr` describes. It fails if some are in a job already. */
bool hy_boot_start_from_attr(const char *call, const shmemx_init_attr_t *attr, hy_boot_t *boot);

/* Collective: whether those are the PEs of `running`, in the same order. If not, PE 0 warns. */
bool hy_boot_is_same_group(const char *call, const shmemx_init_attr_t *attr,
                           const hy_boot_t *running);

#endif
