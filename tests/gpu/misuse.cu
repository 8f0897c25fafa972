/* The last PE makes the mistake that the argument names. misuse.sh checks what comes of it. */
#include "../support/check.h"

#include <shmemx.h>
#include <string.h>
#include <unistd.h>

static const char *const kernel_mistakes[] = {"kernel_pe",         "kernel_address",
                                              "kernel_misaligned", "kernel_comparison",
                                              "kernel_signal_op",  "kernel_team"};

__global__ void make_mistake(size_t which, long *block, long *not_symmetric)
{
    if (blockIdx.x != 2 || threadIdx.x != 5)
        return;
    switch (which) {
    case 0:
        shmem_long_p(block, 1, shmem_n_pes());
        break;
    case 1:
        shmem_putmem(not_symmetric, block, 24, 0);
        break;
    case 2:
        shmem_long_atomic_inc((long *)((char *)block + 4), 0);
        break;
    case 3:
        shmem_long_wait_until(block, 77, 0);
        break;
    case 4:
        shmem_putmem_signal(block, block, 0, (uint64_t *)block, 1, 77, 0);
        break;
    default:
        shmem_team_sync(SHMEM_TEAM_INVALID);
    }
}

__global__ void use_context(shmem_ctx_t ctx, long *block)
{
    shmem_p(ctx, block, 1, 0);
}

static void misuse_split_team(const char *mistake, long *block)
{
    shmem_team_t team;
    shmem_ctx_t ctx;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, nullptr, 0, &team) == 0);
    CHECK(shmem_team_create_ctx(team, 0, &ctx) == 0);
    if (strcmp(mistake, "split_context") == 0)
        use_context<<<1, 1>>>(ctx, block);
    else
        shmemx_long_sum_reduce_on_stream(team, block, block, 1, nullptr);
}

__global__ void await(uint64_t *signal)
{
    shmem_signal_wait_until(signal, SHMEM_CMP_GE, 42);
}

/* Some PE's GPU cannot hold this, and afterwards the heap still grows. */
static void ask_for_too_much()
{
    size_t free_bytes = 0, all_bytes = 0;

    CHECK(cudaMemGetInfo(&free_bytes, &all_bytes) == cudaSuccess);
    CHECK(shmemx_space_malloc(SHMEMX_SPACE_DEVICE, all_bytes - (size_t(64) << 20)) == nullptr);

    char *block = (char *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 1, 100 << 20);
    CHECK(block != nullptr && shmem_char_g(block + (99 << 20), 0) == 0);
}

static void misuse(const char *mistake, long *block)
{
    long *not_symmetric;

    CHECK(cudaMalloc(&not_symmetric, 64) == cudaSuccess);
    for (size_t which = 0; which < COUNT(kernel_mistakes); which++)
        if (strcmp(mistake, kernel_mistakes[which]) == 0)
            make_mistake<<<4, 64>>>(which, block, not_symmetric);
    if (strncmp(mistake, "split_", strlen("split_")) == 0)
        misuse_split_team(mistake, block);
    if (strcmp(mistake, "stream_pe") == 0)
        shmemx_putmem_on_stream(block, block, 8, -1, nullptr);
    if (strcmp(mistake, "stream_address") == 0)
        shmemx_putmem_on_stream(not_symmetric, block, 8, 0, nullptr);
    if (strcmp(mistake, "stream_pageable") == 0)
        shmemx_putmem_on_stream(block, mistake, 8, 0, nullptr);
    if (strcmp(mistake, "long_wait") == 0) {
        await<<<1, 1>>>((uint64_t *)block);
        sleep(2);
        shmem_signal_set((uint64_t *)block, 42, 0);
    }
    if (strcmp(mistake, "reset_before_finalize") == 0)
        CHECK(cudaDeviceReset() == cudaSuccess);
}

int main(int argc, char **argv)
{
    int answer = 0;

    CHECK(argc == 2);
    if (strcmp(argv[1], "can_address_pageable") == 0)
        return cudaDeviceGetAttribute(&answer, cudaDevAttrPageableMemoryAccess, 0) || !answer;
    shmem_init();

    long *block = (long *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 8, sizeof(long));
    CHECK(block != nullptr);
    if (strcmp(argv[1], "full_gpu") == 0)
        ask_for_too_much();
    else if (shmem_my_pe() == shmem_n_pes() - 1)
        misuse(argv[1], block);
    else
        await<<<1, 1>>>((uint64_t *)block);
    shmem_finalize();
    return 0;
}
