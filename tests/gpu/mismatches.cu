/*
 * Two PEs make the collective calls that the arguments name, PE 0 the first and PE 1 the second.
 * mismatches.sh checks what comes of it.
 */
#include "../support/check.h"

#include <shmemx.h>
#include <unistd.h>

constexpr size_t MANY = 1 << 20;

struct Arrays {
    int *dest, *source;
};

/* clang-format off */
#define INTS SHMEM_TEAM_WORLD, it.dest, it.source
#define CALLS(X)                                                                                   \
    X(sum, int_sum_reduce, INTS, 4) X(sum_fewer, int_sum_reduce, INTS, 3)                          \
    X(sum_many, int_sum_reduce, INTS, MANY) X(sum_more, int_sum_reduce, INTS, MANY + 1)            \
    X(max, int_max_reduce, INTS, 4) X(from_0, int_broadcast, INTS, 4, 0)                           \
    X(from_1, int_broadcast, INTS, 4, 1) X(barrier, team_barrier, SHMEM_TEAM_WORLD)                \
    X(many_from_0, int_broadcast, INTS, MANY, 0) X(collect, int_collect, INTS, 2)                  \
    X(gather, int_fcollect, INTS, MANY / 2) X(gather_more, int_fcollect, INTS, MANY / 2 + 1)

#define DEFINE_KERNEL(name, routine, ...)                                                          \
    __global__ void name##_kernel([[maybe_unused]] Arrays it) { shmemx_##routine##_block(__VA_ARGS__); }
#define CALL_IF_NAMED(name, routine, ...)                                                          \
    if (strcmp(call, "kernel_" #name) == 0) name##_kernel<<<blocks, 64, 0, stream>>>(it);          \
    if (strcmp(call, "stream_" #name) == 0) shmemx_##routine##_on_stream(__VA_ARGS__, stream);
CALLS(DEFINE_KERNEL)
/* clang-format on */

static void enqueue(const char *call, const Arrays &it, unsigned blocks)
{
    cudaStream_t stream;

    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    CALLS(CALL_IF_NAMED)
}

/* Each PE sends 5 elements to PE 0 and 7 to PE 1, but PE 1 sends `more` to PE 0. */
static void exchange(const Arrays &it, size_t *counts, size_t more, size_t dest_nelems)
{
    counts[0] = 5 + (shmem_my_pe() == 1 ? more : 0);
    counts[1] = 7;
    shmemx_alltoallv_on_stream(SHMEM_TEAM_WORLD, it.dest, dest_nelems, counts + 2, it.source,
                               counts, sizeof(int), nullptr);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    shmem_init();

    const char *call = argv[1 + shmem_my_pe()];
    const auto is = [call](const char *name) { return strcmp(call, name) == 0; };
    int *block = (int *)shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 4 * MANY, sizeof(int));
    size_t *counts = (size_t *)shmemx_space_calloc(SHMEMX_SPACE_PINNED, 4, sizeof(size_t));
    const Arrays it = {block, block + 2 * MANY};
    int pageable[4] = {};

    CHECK(block && counts);
    enqueue(call, it, 1);
    if (is("two_blocks"))
        enqueue("kernel_sum", it, 2);
    for (int i = 0; i < 2 && is("two_streams"); i++)
        enqueue("stream_sum", it, 1);
    if (is("host_sum"))
        enqueue("stream_sum", {(int *)&counts[0], pageable}, 1);
    if (is("overflow") || is("absurd_counts"))
        exchange(it, counts, is("overflow") ? 6 : SIZE_MAX / 2, 15);
    if (is("overlap"))
        exchange({block + 1, block}, counts, 0, 15);
    if (is("cpu_barrier"))
        shmem_barrier_all();
    if (is("nothing"))
        pause();
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    shmem_finalize();
    return 0;
}
