/* Star forests on streams and in CUDA graphs. The argument is the number of batches. */
#include "../support/forests.h"
#include "../support/gpu.cuh"

static cudaStream_t stream;

static __global__ void hold_up(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;)
        continue;
}

static __global__ void hold_until(const volatile int *is_released)
{
    while (*is_released == 0)
        continue;
}

static size_t count_kernels(cudaGraph_t graph)
{
    cudaGraphNode_t nodes[2 * FORESTS * STEPS];
    size_t count = 0;

    CUDA(cudaGraphGetNodes(graph, nullptr, &count));
    CHECK(count <= COUNT(nodes));
    if (count > 0)
        CUDA(cudaGraphGetNodes(graph, nodes, &count));
    for (size_t i = 0; i < count; i++) {
        cudaGraphNodeType type;

        CUDA(cudaGraphNodeGetType(nodes[i], &type));
        CHECK(type == cudaGraphNodeTypeKernel);
    }
    return count;
}

/* Replays alternate with direct runs, and one PE in turn is late. */
static void test_batches(const Job &job, shmem_team_t team, shmemx_space_t space, char *arena,
                         int first, int count)
{
    for (int number = first; number < first + count; number++) {
        batch_t *batch = start_batch(team, space, arena, (uint64_t)number);

        hold_up<<<1, 1, 0, stream>>>(number % job.npes == job.me ? 1000000 : 0);
        run_batch(batch, stream);

        cudaGraph_t graph = capture(stream, [&] { run_batch(batch, stream); });
        CHECK(count_kernels(graph) <= 2 * FORESTS * STEPS);

        cudaGraphExec_t replay = instantiate(graph);
        CUDA(cudaGraphLaunch(replay, stream));
        CUDA(cudaGraphLaunch(replay, stream));
        run_batch(batch, stream);
        CUDA(cudaStreamSynchronize(stream));
        CUDA(cudaGraphExecDestroy(replay));
        run_batch(batch, nullptr);
        finish_batch(batch, 5);
    }
}

/* The calls return although this PE's stream is blocked, and the other PEs' too. */
static void test_cpu_never_waits(const Job &job)
{
    batch_t *batch = start_batch(SHMEM_TEAM_WORLD, SHMEMX_SPACE_DEVICE, job.arena, 0);
    int *is_released;

    CUDA(cudaMallocHost((void **)&is_released, sizeof *is_released));
    *is_released = 0;
    hold_until<<<1, 1, 0, stream>>>(is_released);
    run_batch(batch, stream);
    shmem_sync_all();
    CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
    *(volatile int *)is_released = 1;
    CUDA(cudaStreamSynchronize(stream));
    finish_batch(batch, 1);
    CUDA(cudaFreeHost(is_released));
}

/*
 * Every PE is a neighbour, and the buffers span several chunks. The forest is destroyed while an
 * exchange is outstanding.
 */
static void test_large(const Job &job)
{
    const size_t count = job.has_one_node ? 1500000 : 300000;
    auto *roots = static_cast<shmemx_sf_root_t *>(zeroed(count * sizeof(shmemx_sf_root_t)));
    auto *values = static_cast<int64_t *>(zeroed(count * sizeof(int64_t)));
    auto *own = reinterpret_cast<int64_t *>(job.arena), *leaves = own + count;
    shmemx_sf_t sf;

    for (size_t i = 0; i < count; i++) {
        roots[i] = {(int)(i % (size_t)job.npes), count - 1 - i};
        values[i] = (int64_t)i * job.npes + job.me;
    }
    CHECK(shmemx_memcpy(own, values, count * sizeof *own) == 0);
    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, count, count, nullptr, roots, sizeof *own,
                           SHMEMX_SPACE_DEVICE, &sf) == 0);

    const auto exchange = [&] {
        CHECK(shmemx_sf_bcast_begin_on_stream(sf, SHMEMX_TYPE_INT64, 1, own, leaves,
                                              SHMEMX_OP_REPLACE, stream) == 0);
        CHECK(shmemx_sf_end_on_stream(sf, stream) == 0);
    };
    cudaGraph_t graph = capture(stream, exchange);
    CHECK(count_kernels(graph) == (job.npes > 1 ? 2 : 1));
    CUDA(cudaGraphDestroy(graph));
    exchange();
    shmemx_sf_destroy(sf);
    CHECK(shmemx_memcpy(values, leaves, count * sizeof *own) == 0);
    for (size_t i = 0; i < count; i++)
        CHECK(values[i] == (int64_t)roots[i].index * job.npes + roots[i].pe);
    free(values);
    free(roots);
}

static void test_wrong_memory(const Job &job)
{
    const shmemx_sf_root_t root = {job.next, 0};
    shmemx_sf_t on_host, on_gpu;
    int reads_pageable = 0, device = 0;
    char pageable[1] = {0};

    CUDA(cudaGetDevice(&device));
    CUDA(cudaDeviceGetAttribute(&reads_pageable, cudaDevAttrPageableMemoryAccess, device));
    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, 1, 1, nullptr, &root, 1, SHMEMX_SPACE_HOST,
                           &on_host) == 0);
    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, 1, 1, nullptr, &root, 1, SHMEMX_SPACE_DEVICE,
                           &on_gpu) == 0);
    CHECK(shmemx_sf_bcast_begin(on_host, SHMEMX_TYPE_BYTE, 1, pageable, job.arena,
                                SHMEMX_OP_REPLACE) == SHMEMX_ERROR_ARGUMENT);
    CHECK(reads_pageable ||
          shmemx_sf_bcast_begin_on_stream(on_gpu, SHMEMX_TYPE_BYTE, 1, pageable, job.arena,
                                          SHMEMX_OP_REPLACE, stream) == SHMEMX_ERROR_ARGUMENT);
}

int main(int argc, char **argv)
{
    const Job job = start_job(argc, argv);
    char *pinned =
        static_cast<char *>(shmemx_space_malloc(SHMEMX_SPACE_PINNED, FOREST_ARENA_BYTES));
    char *private_memory;
    shmem_team_t team;

    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA(cudaMalloc((void **)&private_memory, FOREST_ARENA_BYTES));

    /* First without PE 0, so that its peers have memory that it has yet to map. */
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, job.npes - 1, -1, job.npes - (job.npes > 1),
                                   nullptr, 0, &team) == 0);
    if (team != SHMEM_TEAM_INVALID)
        test_batches(job, team, SHMEMX_SPACE_DEVICE, private_memory, 100, job.rounds / 4 + 1);
    test_batches(job, SHMEM_TEAM_WORLD, SHMEMX_SPACE_DEVICE, private_memory, 0, job.rounds);
    test_batches(job, SHMEM_TEAM_WORLD, SHMEMX_SPACE_PINNED, pinned, 200, job.rounds / 4 + 1);
    if (launches_overlap())
        test_cpu_never_waits(job);
    test_large(job);
    test_wrong_memory(job);
    FINISH_KERNELS();
    shmem_finalize();
    return 0;
}
