/* Graphs as operations of streams, and on GPU memory that is not symmetric. */
#include "../support/gpu.cuh"
#include "../support/graphs.h"

#include <fcntl.h>

constexpr int CELLS = 40000;

struct Memory {
    uint64_t step, arrivals, own[CELLS], received[CELLS], sums[CELLS];
};

static Job job;
static Memory *memory;
static uint64_t calls;

__global__ void produce(Memory *m, int me)
{
    const uint64_t step = m->step + 1;

    for (unsigned i = threadIdx.x; i < CELLS; i += blockDim.x)
        m->own[i] = step * i + me;
    __syncthreads();
    m->step = step;
}

__global__ void consume(const Memory *m, Job j)
{
    for (unsigned i = threadIdx.x; i < CELLS; i += blockDim.x)
        EXPECT(m->received[i] == m->step * i + j.previous &&
               m->sums[i] == m->step * i * j.npes + j.npes * (j.npes - 1) / 2);
}

__global__ void hold(const volatile int *is_released)
{
    while (!*is_released)
        continue;
}

static int count_call(const uint64_t *args, uint64_t *result)
{
    *result = calls += args[0];
    return args[0] == 0;
}

/* It takes the step's number from the GPU, so that it can be replayed. */
static shmemx_graph_t build()
{
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_DEVICE, sizeof memory->own);
    const shmemx_val_t bytes = V(sizeof memory->own), term = shmemx_graph_param(g, 0);
    const shmemx_val_t step =
        shmemx_graph_atomic(g, shmemx_graph_call(g, NOW, count_call, 1, &term), SHMEMX_OP_FETCH,
                            V(&memory->step), NOW, V(job.me));
    const shmemx_val_t block = shmemx_graph_alloc(g, step, bytes, SHMEMX_GRAPH_SYMMETRIC);

    shmemx_graph_put_signal(g, NOW, block, V(memory->own), bytes, V(&memory->arrivals), step,
                            SHMEM_SIGNAL_SET, V(job.next));
    shmemx_graph_get(g, shmemx_graph_wait_until(g, NOW, V(&memory->arrivals), SHMEM_CMP_EQ, step),
                     V(memory->received), block, bytes, V(job.me));
    shmemx_graph_reduce(g, NOW, V(memory->sums), V(memory->own), V(CELLS), SHMEMX_TYPE_UINT64,
                        SHMEMX_OP_SUM);
    return g;
}

static void enqueue_step(shmemx_graph_t g, uint64_t term, cudaStream_t stream)
{
    produce<<<1, 256, 0, stream>>>(memory, job.me);
    CHECK(shmemx_graph_launch_on_stream(g, &term, stream) == 0);
    consume<<<1, 256, 0, stream>>>(memory, job);
}

/* The graph's first use of the GPU comes while the program loads a kernel, and blocks in a copy. */
static void test_blocked_program(shmemx_graph_t g)
{
    uint64_t sum = 0;

    enqueue_step(g, 1, nullptr);
    CUDA(cudaMemcpy(&sum, &memory->sums[1], sizeof sum, cudaMemcpyDeviceToHost));
    CHECK(sum == uint64_t(job.npes * (job.npes + 1) / 2) && value_of(g, ALL) == 0 && calls == 1);
    FINISH_KERNELS();
}

static void test_enqueueing_does_not_wait(shmemx_graph_t g, cudaStream_t stream)
{
    volatile int *is_released;

    CUDA(cudaMallocHost(&is_released, sizeof *is_released));
    *is_released = 0;
    calls = 0;
    hold<<<1, 1, 0, stream>>>(is_released);
    for (int n = 0; n < job.rounds; n++)
        enqueue_step(g, 1, stream);
    usleep(10000);
    CHECK(shmemx_graph_test(g, ALL, nullptr) == SHMEMX_PENDING && calls == 0);
    *is_released = 1;
    FINISH_KERNELS();
    CHECK(shmemx_graph_test(g, ALL, nullptr) == 0 && calls == uint64_t(job.rounds));
    CUDA(cudaFreeHost(const_cast<int *>(is_released)));
}

/* One launch is still under way during the capture, and others come between the replays. */
static void test_capture(shmemx_graph_t g, cudaStream_t stream)
{
    cudaStream_t captured;
    cudaGraph_t graph;
    cudaGraphExec_t executable;

    calls = 0;
    CUDA(cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking));
    enqueue_step(g, 1, stream);
    CUDA(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    enqueue_step(g, 100, captured);
    usleep(20000);
    enqueue_step(g, 10000, captured);
    CUDA(cudaStreamEndCapture(captured, &graph));
    CUDA(cudaGraphInstantiate(&executable, graph, 0));
    for (int n = 0; n < job.rounds; n++) {
        CUDA(cudaGraphLaunch(executable, stream));
        enqueue_step(g, 1, stream);
    }
    FINISH_KERNELS();
    CHECK(value_of(g, ALL) == 0 && calls == 1 + 10101 * uint64_t(job.rounds));
    CUDA(cudaGraphExecDestroy(executable));
    CUDA(cudaGraphDestroy(graph));
    CUDA(cudaStreamDestroy(captured));
}

static void test_failure(shmemx_graph_t g, cudaStream_t stream)
{
    const uint64_t term = job.me != 0;

    CHECK(shmemx_graph_launch_on_stream(g, &term, stream) == 0);
    CUDA(cudaStreamSynchronize(stream));
    CHECK(shmemx_graph_wait(g, ALL, nullptr) == (term ? SHMEMX_ERROR_PEER : SHMEMX_ERROR_CALLBACK));
    shmem_barrier_all();
    enqueue_step(g, 1, stream);
    FINISH_KERNELS();
    CHECK(value_of(g, ALL) == 0);
}

/* From a buffer of cudaMalloc's, through each kind of memory and a file, into another. */
static void test_private_gpu_memory(shmemx_space_t space)
{
    constexpr size_t BYTES = (size_t(9) << 20) + 5;
    shmemx_graph_t g = new_graph(space, 2 * BYTES + 512);
    FILE *file = tmpfile();
    char *buffers;

    CHECK(file != nullptr);
    CUDA(cudaMalloc(&buffers, 3 * BYTES));
    fill(buffers, BYTES, job.me);

    const shmemx_val_t block = shmemx_graph_alloc(g, NOW, V(BYTES), SHMEMX_GRAPH_SYMMETRIC),
                       common = shmemx_graph_alloc(g, NOW, V(BYTES), SHMEMX_GRAPH_SYMMETRIC);
    shmemx_graph_broadcast(g, NOW, common, V(buffers), V(BYTES), V(job.npes - 1));
    shmemx_graph_put(g, NOW, block, V(buffers), V(BYTES), V(job.next));
    shmemx_graph_get(g, ALL, V(buffers + BYTES), block, V(BYTES), V(job.next));
    shmemx_graph_write(g, ALL, V(fileno(file)), V(buffers + BYTES), V(BYTES), V(0));
    shmemx_graph_read(g, ALL, V(fileno(file)), V(buffers + 2 * BYTES), V(BYTES), V(0));
    run(g, nullptr);
    CHECK(is_filled(buffers + 2 * BYTES, BYTES, job.me));
    CHECK(is_filled((void *)value_of(g, common), BYTES, job.npes - 1));
    shmemx_graph_destroy(g);
    CUDA(cudaFree(buffers));
    CHECK(fclose(file) == 0);
}

int main(int argc, char **argv)
{
    cudaStream_t stream;

    job = start_job(argc, argv);
    memory = reinterpret_cast<Memory *>(job.arena);
    CUDA(cudaStreamCreate(&stream));

    shmemx_graph_t g = build();
    if (has_background_thread()) {
        test_blocked_program(g);
        test_enqueueing_does_not_wait(g, stream);
        test_capture(g, stream);
        test_failure(g, stream);
    } else {
        CHECK(shmemx_graph_launch_on_stream(g, &calls, stream) == SHMEMX_ERROR_NO_THREAD);
        CUDA(cudaStreamSynchronize(stream));
    }
    for (shmemx_space_t space : {SHMEMX_SPACE_HOST, SHMEMX_SPACE_PINNED, SHMEMX_SPACE_DEVICE})
        test_private_gpu_memory(space);

    /* Finalizing waits for this. */
    if (has_background_thread())
        enqueue_step(g, 1, stream);
    shmem_finalize();
    FINISH_KERNELS();
    return EXIT_SUCCESS;
}
