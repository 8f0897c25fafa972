/* on_gpu.cu, as it would be written for NVSHMEM. */
#include "neighbour.h"

#include <nvshmem.h>

__global__ void send(long *box, int pe)
{
    nvshmem_long_p(box, 100 + nvshmem_my_pe(), pe);
    nvshmem_quiet();
}

int main()
{
    nvshmem_init();

    auto *box = static_cast<long *>(nvshmem_malloc(sizeof(long)));
    if (!box)
        nvshmem_global_exit(1);
    send<<<1, 1>>>(box, neighbour());
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
        nvshmem_global_exit(1);
    report(box);
    nvshmem_finalize();
    return 0;
}
