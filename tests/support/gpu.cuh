/* A test job with an arena in the GPU heap, and assertions that kernels can make. */
#ifndef TESTS_SUPPORT_GPU_CUH
#define TESTS_SUPPORT_GPU_CUH

#include "check.h"
#include "nodes.h"

#include <shmemx.h>
#include <string.h>

#define CUDA(call) CHECK((call) == cudaSuccess)

/* In a kernel. finish_kernels reports the first line that failed. */
#define EXPECT(condition) ((condition) ? (void)0 : (void)atomicCAS(&failed_line, 0, __LINE__))
#define FINISH_KERNELS() finish_kernels(__FILE__, __func__)

constexpr size_t FIRST_GROWTH_BYTES = size_t(32) << 20, ARENA_BYTES = size_t(48) << 20;

static __device__ int failed_line;

enum Group { THREAD, WARP, BLOCK };

struct Job {
    int me, npes, next, previous, rounds;
    char *arena;
    bool is_pinned;
    bool is_mapped; /* Kernels reach the next PE's arena without the proxy. */
    bool has_one_node;
    int node_size, node_rank; /* The size of the node, and this PE's rank in it. */
};

static inline Job start_job(int argc, char **argv)
{
    CHECK(argc == 2);
    shmem_init();

    const int me = shmem_my_pe(), npes = shmem_n_pes();
    /* Freed at once, so that the arena lies across two growths of the heap. */
    shmem_free(shmemx_space_malloc(SHMEMX_SPACE_DEVICE, 1));

    char *arena = static_cast<char *>(shmemx_space_calloc(SHMEMX_SPACE_DEVICE, 1, ARENA_BYTES));
    CHECK(arena != nullptr);

    const int next = (me + 1) % npes;
    int node_rank = 0;
    for (int pe = 0; pe < me; pe++)
        node_rank += is_on_node(pe);
    return {me,
            npes,
            next,
            (me + npes - 1) % npes,
            (int)strtol(argv[1], nullptr, 10),
            arena,
            false,
            maps_gpu_of(next),
            has_one_node(),
            count_node_pes(),
            node_rank};
}

/* Among three nodes or more, the order of a reduction's terms depends on how it is divided. */
static inline bool has_fixed_order(const Job &job)
{
    return job.npes <= 2 * job.node_size;
}

/* compute-sanitizer runs one launch at a time, so there nothing may wait for a later one. */
static inline bool launches_overlap()
{
    return getenv("LAUNCHES_BLOCK") == nullptr;
}

static inline void finish_kernels(const char *file, const char *test)
{
    int line = 0;

    CUDA(cudaGetLastError());
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaMemcpyFromSymbol(&line, failed_line, sizeof line));
    if (line != 0)
        check_failed(file, line, test, "an expectation in a kernel");
}

static inline void clear_arena(const Job &job)
{
    shmem_barrier_all();
    CUDA(cudaMemset(job.arena, 0, ARENA_BYTES));
    CUDA(cudaDeviceSynchronize());
    shmem_barrier_all();
}

/* The same job, with its arena in the pinned heap. */
static inline Job in_pinned_memory(Job job)
{
    job.arena = static_cast<char *>(shmemx_space_malloc(SHMEMX_SPACE_PINNED, ARENA_BYTES));
    job.rounds = job.rounds / 10 + 4;
    job.is_pinned = true;
    job.is_mapped = is_on_node(job.next);
    CHECK(job.arena != nullptr);
    return job;
}

template <class Enqueue>
static inline cudaGraph_t capture(cudaStream_t stream, Enqueue enqueue)
{
    cudaGraph_t graph;

    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue();
    CUDA(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static inline cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t runnable;

    CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return runnable;
}

/* A thread or a warp is launched as the whole block, so rank and size serve for every group. */
static inline dim3 shape_of(Group group)
{
    return group == BLOCK ? dim3(50, 3) : dim3(group == WARP ? 32 : 1);
}

static inline __device__ size_t rank()
{
    return threadIdx.x + (size_t)blockDim.x * threadIdx.y;
}

static inline __device__ size_t size()
{
    return (size_t)blockDim.x * blockDim.y;
}

/* Holds up one PE in turn, for some 20 microseconds. */
static inline __device__ void dawdle(const Job &job, int round)
{
    for (const long long start = clock64();
         round % job.npes == job.me && clock64() - start < 40000;)
        continue;
}

/* Never 0. */
static inline __host__ __device__ char pattern(int pe, int round, size_t index)
{
    return (char)(1 + (index + (size_t)pe * 17 + (size_t)round * 3) % 251);
}

/* Thirds are inexact, so they match only if added in PE order. Between nodes there are quarters. */
static inline __device__ float term(const Job &job, int pe, size_t index)
{
    return (float)(((size_t)pe * 37 + index) % 100) / (job.has_one_node ? 3.0F : 4.0F);
}

static inline __device__ float total(const Job &job, size_t index)
{
    float sum = 0;

    for (int pe = 0; pe < job.npes; pe++)
        sum += term(job, pe, index);
    return sum;
}

#endif
