/* A program as it would be written for NVSHMEM, with what those rely on in its headers. */
#include <nvshmem.h>
#include <nvshmemx.h>

/* In CUDA code "shmem" often means shared memory. */
extern __shared__ long shmem_ptr[];
constexpr int shmem_align = sizeof(long);

template <nvshmem_team_t team>
__global__ void send(long *box)
{
    shmem_ptr[0] = 100 + nvshmem_team_my_pe(team);
    cooperative_groups::this_thread_block().sync();
    nvshmem_long_p(box, shmem_ptr[0], (nvshmem_my_pe() + 1) % nvshmem_n_pes());
}

int main()
{
    nvshmemx_init_attr_t attr = NVSHMEMX_INIT_ATTR_INITIALIZER;

    if (nvshmemx_init_attr(0, &attr) != NVSHMEMX_SUCCESS)
        return 1;

    auto *box = static_cast<long *>(nvshmem_malloc(sizeof(long)));
    if (!box)
        nvshmem_global_exit(77);
    send<NVSHMEM_TEAM_WORLD><<<1, 1, shmem_align>>>(box);
    nvshmemx_barrier_all_on_stream(nullptr);
    printf("PE %d got %ld\n", nvshmem_my_pe(),
           nvshmemx_long_g_on_stream(box, nvshmem_my_pe(), nullptr));
    nvshmem_finalize();
    return 0;
}
