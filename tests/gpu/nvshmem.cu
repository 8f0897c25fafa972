/* A program in NVSHMEM's idiom. With MPI, the argument "mpi" starts it from a communicator. */
#include <nvshmem.h>
#include <nvshmemx.h>

#include "../support/check.h"
#include "../support/nodes.h"

#include <cooperative_groups.h>
#include <unistd.h>

#define CUDA(call) CHECK((call) == cudaSuccess)

struct Shared {
    uint64_t arrivals, signal;
    int from_previous, pe, sum;
    half halves[2];
};

__global__ void shift(Shared *shared)
{
    const int me = nvshmem_team_translate_pe(
        NVSHMEMX_TEAM_NODE, nvshmem_team_my_pe(NVSHMEMX_TEAM_NODE), NVSHMEM_TEAM_WORLD);
    const int next = (me + 1) % nvshmem_n_pes();

    if (threadIdx.x == 0) {
        if (int *theirs = (int *)nvshmem_ptr(&shared->from_previous, next))
            *theirs = me;
        else
            nvshmem_int_p(&shared->from_previous, me, next);
        nvshmem_half_p(&shared->halves[0], half((float)me + 0.5F), next);
        shared->pe = me;
        nvshmem_fence();
        nvshmemx_signal_op(&shared->signal, 1, NVSHMEM_SIGNAL_ADD, next);
        nvshmem_signal_wait_until(&shared->signal, NVSHMEM_CMP_EQ, 1);
    }
    nvshmemx_int_sum_reduce_block(NVSHMEM_TEAM_WORLD, &shared->sum, &shared->pe, 1);
    nvshmemx_barrier_block(NVSHMEM_TEAM_WORLD);
}

/* Ends only if all blocks of all PEs run at once. */
__global__ void await_all_blocks(Shared *shared, uint64_t earlier)
{
    const int npes = nvshmem_n_pes();

    if ((int)threadIdx.x < npes)
        nvshmem_uint64_atomic_inc(&shared->arrivals, (int)threadIdx.x);
    if (threadIdx.x == 0)
        nvshmem_uint64_wait_until(&shared->arrivals, NVSHMEM_CMP_GE,
                                  earlier + (uint64_t)npes * gridDim.x);
    cooperative_groups::this_grid().sync();
}

static void test_collective_launch(Shared *shared, cudaStream_t stream)
{
    uint64_t earlier = 0;
    void *args[] = {&shared, &earlier};
    const void *kernel = (const void *)await_all_blocks;
    int blocks = 0;

    CHECK(nvshmemx_collective_launch_query_gridsize(kernel, 512, args, 0, &blocks) == 0 &&
          blocks > 8);
    for (const int grid : {blocks, 0}) {
        CHECK(nvshmemx_collective_launch(kernel, grid, 512, args, 0, stream) == NVSHMEMX_SUCCESS);
        earlier += (uint64_t)nvshmem_n_pes() * blocks;
        nvshmemx_barrier_all_on_stream(stream);
    }
    CHECK(nvshmemx_uint64_g_on_stream(&shared->arrivals, 0, stream) == earlier);

    /* The grid also waits for an atomic of the CPU's, whose kernel has to fit beside the grid. */
    nvshmem_barrier_all();
    earlier++;
    CHECK(nvshmemx_collective_launch(kernel, 0, 512, args, 0, stream) == NVSHMEMX_SUCCESS);
    usleep(20000);
    nvshmem_uint64_atomic_inc(&shared->arrivals, nvshmem_my_pe());
    CUDA(cudaStreamSynchronize(stream));

    CHECK(nvshmemx_collective_launch(kernel, 2 * blocks, 512, args, 0, stream) != 0);
    CHECK(nvshmemx_collective_launch(kernel, 1, 2048, args, 0, stream) != 0);
}

static void start(bool with_mpi)
{
#ifdef WITH_MPI
    if (with_mpi) {
        MPI_Comm comm = MPI_COMM_WORLD;
        nvshmemx_init_attr_t attr;

        CHECK(MPI_Init(nullptr, nullptr) == MPI_SUCCESS);
        attr.mpi_comm = &comm;
        CHECK(nvshmemx_init_attr(NVSHMEMX_INIT_WITH_MPI_COMM, &attr) == 0);
        return;
    }
#endif
    CHECK(!with_mpi);
    nvshmem_init();
}

int main(int argc, char **argv)
{
    const bool with_mpi = argc > 1 && strcmp(argv[1], "mpi") == 0;
    cudaStream_t stream;
    Shared found;

    start(with_mpi);
    CUDA(cudaSetDevice(0));
    CUDA(cudaStreamCreate(&stream));

    const int npes = nvshmem_n_pes(), previous = (nvshmem_my_pe() + npes - 1) % npes;
    Shared *shared = (Shared *)nvshmem_calloc(1, sizeof *shared);
    CHECK(shared && !nvshmem_ptr(shared, previous) == !maps_gpu_of(previous) &&
          nvshmemx_init_status() == NVSHMEM_STATUS_IS_INITIALIZED);
    shift<<<1, 64, 0, stream>>>(shared);
    nvshmemx_half_max_reduce_on_stream(NVSHMEM_TEAM_WORLD, &shared->halves[1], &shared->halves[0],
                                       1, stream);
    CUDA(cudaMemcpyAsync(&found, shared, sizeof found, cudaMemcpyDeviceToHost, stream));
    CUDA(cudaStreamSynchronize(stream));
    CHECK(found.from_previous == previous && found.sum == npes * (npes - 1) / 2);
    CHECK((float)found.halves[0] == previous + 0.5 && (float)found.halves[1] == npes - 0.5);
    CHECK((float)nvshmem_half_g(&shared->halves[1], previous) == npes - 0.5);

    test_collective_launch(shared, stream);
    nvshmem_free(shared);
    nvshmem_finalize();
#ifdef WITH_MPI
    CHECK(!with_mpi || MPI_Finalize() == MPI_SUCCESS);
#endif
    return 0;
}
