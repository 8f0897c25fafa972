/*
 * Times collectives of bfloat16 on a stream, with symmetric and with ordinary buffers, and checks
 * their results. A size is that of the larger of an operation's two buffers. Each figure is in
 * microseconds: the median of the rounds, each of which replays a CUDA graph of many calls.
 *
 * Usage: oshrun -n N bench/stream_collectives [FACTOR between sizes]
 */
#include "timing.h"

#include <cuda_bf16.h>
#include <shmemx.h>

#define CUDA(call) require((call) == cudaSuccess, #call)

typedef __nv_bfloat16 element_t;

constexpr size_t LEAST_BYTES = 1 << 10, MOST_BYTES = 128 << 20;

enum Operation { ALL_REDUCE, REDUCE_SCATTER, ALL_GATHER, ALL_TO_ALL, OPERATIONS };
static const char *const names[] = {"all_reduce", "reduce_scatter", "all_gather", "all_to_all"};

struct Case {
    Operation operation;
    element_t *dest, *source;
    size_t share; /* The elements of the larger buffer that fall to one PE. */
};

static cudaStream_t stream;
static __device__ bool is_wrong;

#define FOR_EACH(i, count)                                                      \
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < (count); \
         i += (size_t)gridDim.x * blockDim.x)

/* Sums of these are exact for up to 21 PEs, and are rounded once for more. */
static __device__ float term(int pe, size_t index)
{
    return (float)((index + (size_t)pe * 5) % 13);
}

__global__ void prepare(Case it)
{
    FOR_EACH (i, it.share * shmem_n_pes()) {
        it.source[i] = term(shmem_my_pe(), i);
        it.dest[i] = -1.0F;
    }
}

__global__ void verify(Case it)
{
    const int npes = shmem_n_pes();
    const size_t own = it.share * shmem_my_pe();

    FOR_EACH (i, it.operation == REDUCE_SCATTER ? it.share : it.share * npes) {
        float expected = 0;

        if (it.operation >= ALL_GATHER)
            expected =
                term((int)(i / it.share), i % it.share + (it.operation == ALL_TO_ALL ? own : 0));
        for (int pe = 0; pe < npes && it.operation < ALL_GATHER; pe++)
            expected += term(pe, i + (it.operation == REDUCE_SCATTER ? own : 0));
        if ((float)it.dest[i] != (float)element_t(expected))
            is_wrong = true;
    }
}

static void enqueue(const Case &it)
{
    static decltype(&shmemx_bfloat16_fcollect_on_stream) const routines[] = {
        shmemx_bfloat16_sum_reduce_on_stream, shmemx_bfloat16_sum_reducescatter_on_stream,
        shmemx_bfloat16_fcollect_on_stream, shmemx_bfloat16_alltoall_on_stream};
    const size_t count = it.operation == ALL_REDUCE ? it.share * (size_t)shmem_n_pes() : it.share;

    require(routines[it.operation](SHMEM_TEAM_WORLD, it.dest, it.source, count, stream) == 0,
            "a collective");
}

/* The call before each round lines the PEs up more closely than a barrier of CPUs can. */
static double microseconds(const Case &it, int calls)
{
    double times[ROUNDS];
    bool has_wrong_results = true;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;

    prepare<<<64, 512, 0, stream>>>(it);
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int call = 0; call < calls; call++)
        enqueue(it);
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    for (double &time : times) {
        enqueue(it);
        CUDA(cudaStreamSynchronize(stream));

        const double start = nanoseconds();
        CUDA(cudaGraphLaunch(runnable, stream));
        CUDA(cudaStreamSynchronize(stream));
        time = (nanoseconds() - start) / 1000 / calls;
    }
    verify<<<64, 512, 0, stream>>>(it);
    CUDA(cudaStreamSynchronize(stream));
    CUDA(cudaMemcpyFromSymbol(&has_wrong_results, is_wrong, sizeof has_wrong_results));
    require(!has_wrong_results, names[it.operation]);
    CUDA(cudaGraphExecDestroy(runnable));
    CUDA(cudaGraphDestroy(graph));
    return median(times);
}

int main(int argc, char **argv)
{
    constexpr size_t COUNT = MOST_BYTES / sizeof(element_t);
    const size_t factor = argc > 1 ? strtoul(argv[1], nullptr, 10) : 2;
    element_t *ordinary;

    shmem_init();
    require(factor >= 2, "reading the factor between sizes, which must be 2 or more");

    const int npes = shmem_n_pes();
    auto *symmetric = (element_t *)shmemx_space_malloc(SHMEMX_SPACE_DEVICE, 2 * MOST_BYTES);
    require(symmetric != nullptr, "the allocation");
    CUDA(cudaMalloc(&ordinary, 2 * MOST_BYTES));
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (shmem_my_pe() == 0)
        puts("pes,operation,bytes,symmetric_us,ordinary_us");
    for (int operation = 0; operation < OPERATIONS; operation++) {
        for (size_t bytes = LEAST_BYTES; bytes <= MOST_BYTES; bytes *= factor) {
            /* Shares are whole vectors, also for a number of PEs that is not a power of two. */
            const size_t share = bytes / (size_t)npes / 16 * 16 / sizeof(element_t);
            const int calls = bytes > 1 << 20 ? 8 : 100;
            const double times[] = {
                microseconds({(Operation)operation, symmetric, symmetric + COUNT, share}, calls),
                microseconds({(Operation)operation, ordinary, ordinary + COUNT, share}, calls)};

            if (shmem_my_pe() == 0)
                printf("%d,%s,%zu,%.2f,%.2f\n", npes, names[operation], bytes, times[0], times[1]);
        }
    }
    CUDA(cudaFree(ordinary));
    shmem_finalize();
    return 0;
}
