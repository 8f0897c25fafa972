/* MPI and Halyard side by side. The argument says which starts first, and that one ends last. */
#include "../support/check.h"

#include <mpi.h>
#include <shmem.h>
#include <string.h>

static int by_put, by_shmem, rank;

int main(int argc, char **argv)
{
    int size, by_mpi;

    CHECK(argc == 2);

    const int mpi_is_first = strcmp(argv[1], "mpi_first") == 0;
    if (!mpi_is_first)
        shmem_init();
    CHECK(MPI_Init(NULL, NULL) == MPI_SUCCESS);
    if (mpi_is_first)
        shmem_init();
    CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS && rank == shmem_my_pe());
    CHECK(MPI_Comm_size(MPI_COMM_WORLD, &size) == MPI_SUCCESS && size == shmem_n_pes() && size > 1);

    /* PE 0's put completes while its target is inside MPI. */
    if (rank == 0) {
        shmem_int_p(&by_put, 7, size - 1);
        shmem_quiet();
    }
    CHECK(MPI_Allreduce(&rank, &by_mpi, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD) == MPI_SUCCESS);
    CHECK(by_put == (rank == size - 1 ? 7 : 0));
    CHECK(shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &by_shmem, &rank, 1) == 0);
    CHECK(by_shmem == by_mpi && by_mpi == size * (size - 1) / 2);

    if (mpi_is_first)
        shmem_finalize();
    CHECK(MPI_Finalize() == MPI_SUCCESS);
    if (!mpi_is_first)
        shmem_finalize();
    return 0;
}
