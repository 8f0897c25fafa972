/* Starting from an MPI communicator. It is inline, so the library links no MPI. */
#ifndef HALYARD_SHMEMX_MPI_H
#define HALYARD_SHMEMX_MPI_H

#include <mpi.h>
#include <shmemx.h>

static __inline__ int halyard_mpi_allgather(const void *mine, void *all, size_t bytes, void *comm)
{
    return MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                         *(MPI_Comm *)comm) != MPI_SUCCESS;
}

/**
 * shmem_init for the processes of `comm`, whose ranks become their PE numbers. Collective.
 *
 * Returns 0, or SHMEMX_ERROR_ORDER if the library is running with other processes or numbers.
 */
static __inline__ int shmemx_init_mpi(MPI_Comm comm)
{
    shmemx_init_attr_t attr = {sizeof attr, 0, 0, halyard_mpi_allgather, NULL};

    /* The library explains a job of no PEs. */
    if (MPI_Comm_rank(comm, &attr.pe) != MPI_SUCCESS ||
        MPI_Comm_size(comm, &attr.npes) != MPI_SUCCESS)
        attr.npes = 0;
    attr.context = &comm;
    return shmemx_init_attr(&attr);
}

#endif
