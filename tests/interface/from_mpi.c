/* The even ranks make one job and the odd ranks another, each numbered backwards. */
#include "../support/check.h"

#include <shmemx_mpi.h>

static int world_rank, sum;

int main(void)
{
    MPI_Comm half;
    int rank, size;

    CHECK(MPI_Init(NULL, NULL) == MPI_SUCCESS &&
          MPI_Comm_rank(MPI_COMM_WORLD, &world_rank) == MPI_SUCCESS);
    CHECK(MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half) == MPI_SUCCESS);
    CHECK(MPI_Comm_rank(half, &rank) == MPI_SUCCESS && MPI_Comm_size(half, &size) == MPI_SUCCESS);
    for (int life = 0; life < 2; life++) {
        CHECK(shmemx_init_mpi(half) == 0 && shmem_my_pe() == rank && shmem_n_pes() == size);
        CHECK(shmem_int_g(&world_rank, 0) == world_rank + 2 * rank);
        CHECK(shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &sum, &world_rank, 1) == 0);
        shmem_finalize();
    }
    if (rank == 0)
        printf("%d PEs: ranks add up to %d\n", size, sum);
    CHECK(MPI_Comm_free(&half) == MPI_SUCCESS && MPI_Finalize() == MPI_SUCCESS);
    return 0;
}
