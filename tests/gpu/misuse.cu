/* The last PE makes the mistake that the argument names. misuse.sh checks what comes of it. */
#include "../support/check.h"

#include <shmemx.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct Operands {
    long *block, *pinned, *host, *constant, *not_symmetric, *checked, *freed;
    shmem_team_t dead_team, replaced_team;
    /* The library has reused the indices of what is replaced. An orphan's team was destroyed. */
    shmem_ctx_t ctx, dead_ctx, replaced_ctx, orphan_ctx;
};

/* clang-format off */
#define KERNEL_MISTAKES(X)                                                                         \
    X(pe, shmem_long_p(it.block, 1, shmem_n_pes()))                                                \
    X(address, shmem_putmem(it.not_symmetric, it.block, 24, 0))                                    \
    X(beyond_heap, shmem_long_g(it.block + (1 << 27), 0))                                          \
    X(too_long, shmem_long_get(it.block, it.pinned, SIZE_MAX / 4, 0))                              \
    X(misaligned, shmem_long_atomic_inc((long *)((char *)it.block + 4), 0))                        \
    X(beyond_host_heap, shmem_long_put(it.host, it.block, 1 << 27, 0)) \
    X(constant, shmem_long_p(it.constant, 1, 0)) \
    X(comparison, shmem_long_wait_until(it.block, 77, 0))                                          \
    X(signal_op, shmem_putmem_signal(it.block, it.block, 0, (uint64_t *)it.block, 1, 77, 0))       \
    X(strides, shmem_long_iput(it.block, it.block + 4, 0, 1, 2, 0))                                \
    X(team, shmem_team_sync(it.dead_team))                                                         \
    X(replaced_team, shmem_team_sync(it.replaced_team))                                            \
    X(dead_ctx, shmem_ctx_long_p(it.dead_ctx, it.block, 1, 0))                                     \
    X(replaced_ctx, shmem_ctx_putmem_nbi(it.replaced_ctx, it.block, it.block + 1, 8, 0))           \
    X(orphan_ctx, shmem_ctx_long_atomic_inc(it.orphan_ctx, it.block, 0))                           \
    X(wild_ctx, shmem_ctx_long_g((shmem_ctx_t)it.block, it.block, 0))                              \
    X(ctx_quiet, shmem_ctx_quiet(it.replaced_ctx))                                                 \
    X(ctx_fence, shmem_ctx_fence(it.dead_ctx))                                                     \
    X(member, shmem_ctx_long_p(it.ctx, it.block, 1, 1))                                            \
    X(root, shmem_long_broadcast(SHMEM_TEAM_WORLD, it.block, it.block, 1, 5))                      \
    X(overlap, shmem_long_max_reduce(SHMEM_TEAM_WORLD, it.block + 1, it.block, 2))                 \
    X(unlock, shmem_clear_lock(it.block))                                                          \
    X(past_block, shmem_long_put(it.checked + 1, it.block, 3, 0)) \
    X(past_host_block, shmem_long_p(it.host + 600, 1, 0)) \
    X(freed, shmem_long_atomic_inc(it.freed, 0)) \
    X(exit, (printf("last words of a kernel\n"), shmem_global_exit(7)))
#define STREAM_MISTAKES(X)                                                                         \
    X(pe, shmemx_putmem_on_stream(it.block, it.block, 8, -1, nullptr))                             \
    X(address, shmemx_putmem_on_stream(it.not_symmetric, it.block, 8, 0, nullptr))                 \
    X(past_block, shmemx_long_get_on_stream(it.checked, it.block, 4, 0, nullptr)) \
    X(freed, shmemx_long_p_on_stream(it.freed, 1, 0, nullptr)) \
    X(pageable_status, shmemx_long_wait_until_all_on_stream(it.block, 1, (int *)it.host,           \
                                                            SHMEM_CMP_EQ, 0, nullptr))             \
    X(pageable_values, shmemx_long_wait_until_all_vector_on_stream(it.block, 1, nullptr,           \
                                                                   SHMEM_CMP_EQ, it.host, nullptr))\
    X(constant, shmemx_long_p_on_stream(it.constant, 1, 0, nullptr)) \
    X(comparison, shmemx_long_wait_until_on_stream(it.block, 77, 0, nullptr))                      \
    X(root, shmemx_long_broadcast_on_stream(SHMEM_TEAM_WORLD, it.block, it.block, 1, -1, nullptr)) \
    X(overlap, shmemx_long_collect_on_stream(SHMEM_TEAM_WORLD, it.block + 1, it.block, 2, nullptr))

#define DEFINE_KERNEL(name, call)                                                                  \
    __global__ void kernel_##name(Operands it) { if (blockIdx.x == 2 && threadIdx.x == 5) call; }
#define LAUNCH_IF_NAMED(name, call) if (is("kernel_" #name)) kernel_##name<<<4, 64>>>(it);
#define CALL_IF_NAMED(name, call) if (is("stream_" #name)) call;
KERNEL_MISTAKES(DEFINE_KERNEL)
/* clang-format on */

static const char *mistake;

static bool is(const char *name)
{
    return strcmp(mistake, name) == 0;
}

__global__ void await(uint64_t *signal)
{
    shmem_signal_wait_until(signal, SHMEM_CMP_GE, 42);
}

/* The PE waits in a kernel and on a stream, the two ways in which it can wait on the GPU. */
static void wait_forever(const Operands &it)
{
    cudaStream_t stream;

    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    await<<<1, 1>>>((uint64_t *)it.block);
    shmemx_barrier_all_on_stream(stream);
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

static shmemx_sf_t make_pair(size_t max_unit_bytes, int expected)
{
    const shmemx_sf_root_t root = {0, 0};
    shmemx_sf_t sf;

    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, 1, shmem_my_pe() > 0, nullptr, &root, max_unit_bytes,
                           SHMEMX_SPACE_DEVICE, &sf) == expected);
    return sf;
}

static void broadcast_over_pair(const Operands &it, size_t width)
{
    shmemx_sf_t sf = make_pair(2 * sizeof(long), 0);

    shmem_long_p(it.block, 7 + shmem_my_pe(), shmem_my_pe());
    shmem_quiet();
    CHECK(shmemx_sf_bcast_begin_on_stream(sf, SHMEMX_TYPE_INT64, width, it.block, it.block,
                                          SHMEMX_OP_REPLACE, nullptr) == 0);
    CHECK(shmemx_sf_end_on_stream(sf, nullptr) == 0);
    shmemx_sf_destroy(sf);
}

/*
 * With most of the GPU taken, the forest runs out of memory part of the way, and frees what it has.
 */
static void ask_for_large_forest(const Operands &it)
{
    size_t free_bytes = 0, all_bytes = 0;
    void *ballast;

    shmem_barrier_all();
    CHECK(cudaMemGetInfo(&free_bytes, &all_bytes) == cudaSuccess);
    CHECK(shmem_my_pe() > 0 || cudaMalloc(&ballast, free_bytes - (size_t(1) << 30)) == cudaSuccess);
    make_pair(size_t(1) << 30, SHMEMX_ERROR_NO_MEMORY);
    broadcast_over_pair(it, 1);
    CHECK(shmem_long_g(it.block, shmem_my_pe()) == 7);
}

static void stay_idle()
{
    const clock_t start = clock();

    sleep(2);

    const double percent = 100.0 * (double)(clock() - start) / CLOCKS_PER_SEC / 2;
    printf("idle: %.2f%% of a core\n", percent);
    CHECK(percent < 2);
}

static void hog()
{
    void *block;

    for (size_t bytes = size_t(1) << 40; bytes >= 1 << 20;)
        bytes /= cudaMalloc(&block, bytes) == cudaSuccess ? 1 : 2;
    CHECK(puts("ready") >= 0 && fflush(stdout) == 0);
    sleep(60);
    exit(EXIT_FAILURE);
}

static shmem_team_t make_team_with(shmem_ctx_t *ctx)
{
    shmem_team_t team;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), nullptr, 0, &team) == 0);
    CHECK(shmem_team_create_ctx(team, 0, ctx) == 0);
    return team;
}

static Operands make_operands()
{
    static const long constant = 1;
    Operands it = {};

    it.constant = const_cast<long *>(&constant);
    it.host = (long *)shmem_malloc(sizeof(long));
    it.block = (long *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 8, sizeof(long));
    it.pinned = (long *)shmemx_space_calloc(SHMEMX_SPACE_PINNED, 8, sizeof(long));
    CHECK(it.block && it.pinned && cudaMalloc(&it.not_symmetric, 64) == cudaSuccess);
    it.replaced_team = make_team_with(&it.replaced_ctx);
    shmem_ctx_destroy(it.replaced_ctx);
    shmem_team_destroy(it.replaced_team);
    make_team_with(&it.ctx);
    it.dead_team = make_team_with(&it.orphan_ctx);
    CHECK(shmem_ctx_create(0, &it.dead_ctx) == 0);
    shmem_ctx_destroy(it.dead_ctx);
    shmem_team_destroy(it.dead_team);
    it.checked = (long *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 3, sizeof(long));
    it.freed = (long *)shmemx_space_calloc(SHMEMX_SPACE_PINNED, 3, sizeof(long));
    shmem_free(it.freed);
    return it;
}

static void misuse(const Operands &it)
{
    KERNEL_MISTAKES(LAUNCH_IF_NAMED)
    STREAM_MISTAKES(CALL_IF_NAMED)
    if (is("kernel_exit")) {
        printf("and of the CPU");
        pause();
    }
    if (is("long_wait")) {
        await<<<1, 1>>>((uint64_t *)it.block);
        sleep(2);
        shmem_signal_set((uint64_t *)it.block, 42, 0);
    }
    if (is("reset_before_finalize"))
        CHECK(cudaDeviceReset() == cudaSuccess);
}

int main(int argc, char **argv)
{
    int answer = 0;

    CHECK(argc == 2);
    mistake = argv[1];
    if (is("can_address_pageable"))
        return cudaDeviceGetAttribute(&answer, cudaDevAttrPageableMemoryAccess, 0) || !answer;
    if (is("hog"))
        hog();
    shmem_init();

    const Operands it = make_operands();
    if (is("full_gpu"))
        ask_for_too_much();
    else if (is("large_forest"))
        ask_for_large_forest(it);
    else if (is("forest_unit"))
        broadcast_over_pair(it, 1 + shmem_my_pe());
    else if (is("idle"))
        stay_idle();
    else if (shmem_my_pe() == shmem_n_pes() - 1)
        misuse(it);
    else
        wait_forever(it);
    shmem_finalize();
    return 0;
}
