/*
 * Jacobi, kernel-initiated: oshcc kernel.cu problem.c -o kernel
 *
 * The blocks of the first and last rows wait for their halos and send their results themselves,
 * while the others compute. At most two blocks wait, so they cannot starve a peer on a shared GPU.
 */
#include "gpu.cuh"

__global__ void advance(slab_t slab, int step)
{
    const int row = 1 + (int)blockIdx.x;
    double *next = slab.grid[(step + 1) % 2];

    for (int side = 0; side < SIDES; side++)
        if (slab.neighbours[side].pe >= 0 && row == slab.neighbours[side].edge_row &&
            threadIdx.x == 0)
            shmem_signal_wait_until(&slab.halo_step[side], SHMEM_CMP_GE, step);
    __syncthreads();

    relax_row(slab, step, row);

    for (int side = 0; side < SIDES; side++) {
        const neighbour_t &to = slab.neighbours[side];

        if (to.pe >= 0 && row == to.edge_row)
            shmemx_double_put_signal_block(
                next + cell(&slab, to.its_halo_row, 0), next + cell(&slab, row, 0), slab.width,
                &slab.halo_step[!side], step + 1, SHMEM_SIGNAL_SET, to.pe);
    }
}

__global__ void add_up_change(slab_t slab)
{
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, slab.change, slab.change, 1);
}

int main(int argc, char **argv)
{
    const slab_t slab = slab_create(argc, argv, SHMEMX_SPACE_DEVICE);

    for (int step = 0; step < slab.steps; step++)
        advance<<<slab.rows, THREADS>>>(slab, step);
    add_up_change<<<1, 1>>>(slab);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    return slab_finish(&slab, "on the GPU, kernel-initiated");
}
