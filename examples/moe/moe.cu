/*
 * Expert parallelism. Each PE has some tokens and some experts. A step routes the tokens,
 * dispatches them to their experts' PEs, computes, and combines the answers. How many tokens go
 * where is known only to the GPU, so the step is captured in a CUDA graph once, and replayed with
 * no CPU between its parts.
 */
#include "model.cuh"

#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

constexpr int TOKENS = 512, STEPS = 8, THREADS = 128;

struct Message {
    Token token;
    int expert;
    int padding[3]; /* Shares that begin at multiples of 16 bytes move fastest. */
};

/* All of it is on the GPU. The tables have an entry for each PE. */
struct Layer {
    int *step;
    Route *routes;
    unsigned *ranks; /* Of each token's choices, among those that go to the same PE. */
    size_t *sent, *received, *returned;
    Message *outgoing, *incoming;
    Token *answers, *returned_answers, *outputs;
};

static void require(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "PE %d: %s failed\n", shmem_my_pe(), what);
        shmem_global_exit(1);
    }
}

#define CUDA(call) require((call) == cudaSuccess, #call)

template <class T>
static T *allocate(size_t count)
{
    void *block = shmemx_space_calloc(SHMEMX_SPACE_DEVICE, count, sizeof(T));

    require(block != nullptr, "an allocation");
    return static_cast<T *>(block);
}

static __device__ size_t sum_before(const size_t *counts, int pe)
{
    size_t sum = 0;

    for (int earlier = 0; earlier < pe; earlier++)
        sum += counts[earlier];
    return sum;
}

/* Where a token's message lies among those sent, and so its answer among those returned. */
static __device__ size_t position_of(const Layer &layer, int token, int choice)
{
    return sum_before(layer.sent, layer.routes[token].experts[choice] / EXPERTS_OF_A_PE) +
           layer.ranks[token * CHOICES + choice];
}

/* One block, with a thread for each token. */
__global__ void __launch_bounds__(TOKENS) route_and_pack(Layer layer)
{
    const int i = (int)threadIdx.x, npes = shmem_n_pes();
    const Token token = input(*layer.step, shmem_my_pe() * TOKENS + i);
    const Route chosen = route(token, npes * EXPERTS_OF_A_PE);

    for (int pe = i; pe < npes; pe += TOKENS)
        layer.sent[pe] = 0;
    __syncthreads();
    layer.routes[i] = chosen;
    for (int choice = 0; choice < CHOICES; choice++)
        layer.ranks[i * CHOICES + choice] = (unsigned)atomicAdd(
            (unsigned long long *)&layer.sent[chosen.experts[choice] / EXPERTS_OF_A_PE], 1ULL);
    __syncthreads();
    for (int choice = 0; choice < CHOICES; choice++)
        layer.outgoing[position_of(layer, i, choice)] = {token, chosen.experts[choice], {}};
    if (i == 0)
        ++*layer.step;
}

__global__ void compute(Layer layer)
{
    const size_t count = sum_before(layer.received, shmem_n_pes()) * WIDTH;

    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < count;
         i += (size_t)gridDim.x * THREADS) {
        const Message &message = layer.incoming[i / WIDTH];

        layer.answers[i / WIDTH].values[i % WIDTH] =
            apply_expert(message.expert, (int)(i % WIDTH), message.token);
    }
}

/* A block for each token. */
__global__ void combine(Layer layer)
{
    const int token = (int)blockIdx.x, row = (int)threadIdx.x;

    layer.outputs[token].values[row] =
        mix(layer.routes[token], layer.returned_answers[position_of(layer, token, 0)].values[row],
            layer.returned_answers[position_of(layer, token, 1)].values[row]);
}

/* The answers go back the way that the tokens came, so the first counts received are sent next. */
static cudaGraphExec_t capture_step(const Layer &layer, size_t capacity, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t step;

    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    route_and_pack<<<1, TOKENS, 0, stream>>>(layer);
    shmemx_alltoallv_on_stream(SHMEM_TEAM_WORLD, layer.incoming, capacity, layer.received,
                               layer.outgoing, layer.sent, sizeof(Message), stream);
    compute<<<64, THREADS, 0, stream>>>(layer);
    shmemx_alltoallv_on_stream(SHMEM_TEAM_WORLD, layer.returned_answers, (size_t)TOKENS * CHOICES,
                               layer.returned, layer.answers, layer.received, sizeof(Token),
                               stream);
    combine<<<TOKENS, WIDTH, 0, stream>>>(layer);
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&step, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return step;
}

static long count_wrong(const std::vector<Token> &outputs, int step)
{
    long wrong = 0;

    for (int i = 0; i < TOKENS; i++) {
        const Token token = input(step, shmem_my_pe() * TOKENS + i);
        const Route chosen = route(token, shmem_n_pes() * EXPERTS_OF_A_PE);

        for (int row = 0; row < WIDTH; row++)
            wrong += outputs[(size_t)i].values[row] !=
                     mix(chosen, apply_expert(chosen.experts[0], row, token),
                         apply_expert(chosen.experts[1], row, token));
    }
    return wrong;
}

int main()
{
    shmem_init();

    /* At worst all tokens choose this PE's experts. */
    const size_t npes = (size_t)shmem_n_pes(), messages = (size_t)TOKENS * CHOICES;
    const size_t capacity = npes * messages;
    const Layer layer = {allocate<int>(1),
                         allocate<Route>(TOKENS),
                         allocate<unsigned>(messages),
                         allocate<size_t>(npes),
                         allocate<size_t>(npes),
                         allocate<size_t>(npes),
                         allocate<Message>(messages),
                         allocate<Message>(capacity),
                         allocate<Token>(capacity),
                         allocate<Token>(messages),
                         allocate<Token>(TOKENS)};
    std::vector<Token> outputs(TOKENS);
    cudaStream_t stream;
    long wrong = 0;

    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

    cudaGraphExec_t graph = capture_step(layer, capacity, stream);
    for (int step = 0; step < STEPS; step++) {
        CUDA(cudaGraphLaunch(graph, stream));
        CUDA(cudaStreamSynchronize(stream));
        CUDA(cudaMemcpy(outputs.data(), layer.outputs, sizeof(Token) * TOKENS, cudaMemcpyDefault));
        wrong += count_wrong(outputs, step);
    }
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (shmem_my_pe() == 0)
        printf("%d steps of %d tokens on each of %zu PEs: the output %s the serial result\n", STEPS,
               TOKENS, npes, wrong == 0 ? "matches" : "DIFFERS FROM");
    CUDA(cudaGraphExecDestroy(graph));
    CUDA(cudaStreamDestroy(stream));
    shmem_finalize();
    return wrong != 0;
}
