/* The even ranks make one job and the odd ranks another, each numbered backwards. With an argument,
 * 5 ranks also nest their inits. */
#include "../support/check.h"

#include <shmemx_mpi.h>

static int world_rank, sum;

static int is_initialized(void)
{
    int answer = 0;

    shmem_query_initialized(&answer);
    return answer;
}

/* The same group nests. Any other is refused, and needs no finalize. */
static void test_nesting(MPI_Comm half)
{
    MPI_Comm copy, reversed, swapped;
    int size;

    CHECK(MPI_Comm_size(half, &size) == MPI_SUCCESS && MPI_Comm_dup(half, &copy) == MPI_SUCCESS);
    CHECK(MPI_Comm_split(half, 0, world_rank, &reversed) == MPI_SUCCESS);
    CHECK(shmemx_init_mpi(half) == 0 && shmemx_init_mpi(copy) == 0);
    CHECK(shmemx_init_mpi(MPI_COMM_WORLD) == SHMEMX_ERROR_ORDER);
    CHECK(shmemx_init_mpi(reversed) == SHMEMX_ERROR_ORDER);
    shmem_finalize();
    CHECK(is_initialized() && shmem_n_pes() == size);

    /* Only the odd ranks are still in a job. */
    if (world_rank % 2 == 0)
        shmem_finalize();
    CHECK(shmemx_init_mpi(MPI_COMM_WORLD) == SHMEMX_ERROR_ORDER);
    if (world_rank % 2 == 1)
        shmem_finalize();
    CHECK(!is_initialized());
    CHECK(MPI_Comm_free(&copy) == MPI_SUCCESS && MPI_Comm_free(&reversed) == MPI_SUCCESS);

    /* Pairs trade partners, so that each process keeps its number and its group's size. */
    CHECK(MPI_Comm_split(MPI_COMM_WORLD, world_rank / 2, world_rank % 2, &copy) == MPI_SUCCESS);
    CHECK(MPI_Comm_split(MPI_COMM_WORLD, world_rank < 4 ? (world_rank + 1) / 2 % 2 : 2,
                         world_rank % 2, &swapped) == MPI_SUCCESS);
    CHECK(shmemx_init_mpi(copy) == 0);
    if (world_rank < 4)
        CHECK(shmemx_init_mpi(swapped) == SHMEMX_ERROR_ORDER);
    shmem_finalize();
    CHECK(!is_initialized());
    CHECK(MPI_Comm_free(&copy) == MPI_SUCCESS && MPI_Comm_free(&swapped) == MPI_SUCCESS);
}

int main(int argc, char **argv)
{
    MPI_Comm half;
    int rank, size;

    CHECK(MPI_Init(&argc, &argv) == MPI_SUCCESS &&
          MPI_Comm_rank(MPI_COMM_WORLD, &world_rank) == MPI_SUCCESS);
    CHECK(MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half) == MPI_SUCCESS);
    CHECK(MPI_Comm_rank(half, &rank) == MPI_SUCCESS && MPI_Comm_size(half, &size) == MPI_SUCCESS);
    for (int life = 0; life < 2; life++) {
        CHECK(shmemx_init_mpi(half) == 0 && shmem_my_pe() == rank && shmem_n_pes() == size);
        CHECK(shmem_int_g(&world_rank, 0) == world_rank + 2 * rank);
        CHECK(shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &sum, &world_rank, 1) == 0);
        shmem_finalize();
    }
    if (argc > 1)
        test_nesting(half);
    if (rank == 0)
        printf("%d PEs: ranks add up to %d\n", size, sum);
    CHECK(MPI_Comm_free(&half) == MPI_SUCCESS && MPI_Finalize() == MPI_SUCCESS);
    return 0;
}
