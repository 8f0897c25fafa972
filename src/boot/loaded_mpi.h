/* Start-up through whichever MPI the process has loaded. The library links none. */
#ifndef HY_BOOT_LOADED_MPI_H
#define HY_BOOT_LOADED_MPI_H

#include "util/error.h"

#include <shmemx.h>

/* `comm` points to an MPI_Comm, which the allgather of `attr` goes on using. */
bool hy_loaded_mpi_describe(const void *comm, shmemx_init_attr_t *attr, hy_reason_t *why);

#endif
