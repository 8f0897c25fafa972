/* Each PE's kernel puts a number into its neighbour's GPU. */
#include "neighbour.h"

#include <shmemx.h>

__global__ void send(long *box, int pe)
{
    shmem_long_p(box, 100 + shmem_my_pe(), pe);
    shmem_quiet();
}

int main()
{
    shmem_init();

    auto *box = static_cast<long *>(shmemx_space_malloc(SHMEMX_SPACE_DEVICE, sizeof(long)));
    if (!box)
        shmem_global_exit(1);
    send<<<1, 1>>>(box, neighbour());
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
        shmem_global_exit(1);
    report(box);
    shmem_finalize();
    return 0;
}
