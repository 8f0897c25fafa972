/*
 * A program that uses only NVSHMEM's host library. With an argument it opens that library of Open
 * MPI, as Python would, and starts from its world.
 */
#define NVSHMEM_HOSTLIB_ONLY
#include <host/nvshmem_api.h>
#include <host/nvshmemx_api.h>
#include <nvshmem_host.h>

#include <dlfcn.h>

/* The build reads this from the version header. */
#ifndef MINOR_AS_READ
#define MINOR_AS_READ 0
#endif

int main(int argc, char **argv)
{
    nvshmemx_init_attr_t attr = NVSHMEMX_INIT_ATTR_INITIALIZER;
    void *mpi = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    void *world = mpi ? dlsym(mpi, "ompi_mpi_comm_world") : NULL;

    if (argc > 1 && (!world || ((int (*)(int *, char ***))dlsym(mpi, "MPI_Init"))(NULL, NULL) != 0))
        return 1;
    if (nvshmemx_set_attr_mpi_comm_args(&world, &attr) != NVSHMEMX_SUCCESS ||
        nvshmemx_hostlib_init_attr(mpi ? NVSHMEMX_INIT_WITH_MPI_COMM : 0, &attr) !=
            NVSHMEMX_SUCCESS)
        return 1;
    printf("PE %d of %d for %d\n", nvshmem_my_pe(), nvshmem_team_n_pes(NVSHMEM_TEAM_WORLD),
           MINOR_AS_READ);
    nvshmemx_hostlib_finalize();
    return mpi ? ((int (*)(void))dlsym(mpi, "MPI_Finalize"))() : 0;
}
