/* Calls on streams, enqueued directly and replayed in a graph. */
#include "../support/gpu.cuh"

#include <climits>
#include <initializer_list>
#include <unistd.h>
#include <vector>

static cudaStream_t stream;

#define LAUNCH(kernel, ...) kernel<<<8, 256, 0, stream>>>(__VA_ARGS__)
#define FOR_EACH(i, count)                                                      \
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < (count); \
         i += (size_t)gridDim.x * blockDim.x)

/* On the GPU, so that a replayed graph moves new data each time. */
static __device__ int round_now;

__global__ void begin_round(Job job)
{
    dawdle(job, ++round_now);
}

__global__ void fill(char *data, size_t bytes, int pe)
{
    FOR_EACH (i, bytes)
        data[i] = pattern(pe, round_now, i);
}

/* Checks the data and the zeros on both sides, and leaves all of it zero. */
__global__ void consume(char *data, size_t bytes, int pe)
{
    FOR_EACH (i, bytes) {
        EXPECT(data[i] == pattern(pe, round_now, i));
        data[i] = 0;
    }
    EXPECT(data[-1] == 0 && data[bytes] == 0);
}

static void enqueue_put_and_get(const Job &job, char *recvbuf, char *local, size_t bytes)
{
    begin_round<<<1, 1, 0, stream>>>(job);
    LAUNCH(fill, local, bytes, job.me);
    shmemx_putmem_nbi_on_stream(recvbuf, local, bytes, job.next, stream);
    shmemx_quiet_on_stream(stream);
    LAUNCH(consume, local, bytes, job.me);
    shmemx_getmem_on_stream(local, recvbuf, bytes, job.next, stream);
    LAUNCH(consume, local, bytes, job.me);
    shmemx_barrier_all_on_stream(stream);
    LAUNCH(consume, recvbuf, bytes, job.previous);
    shmemx_barrier_all_on_stream(stream);
}

static void test_transfers(const Job &job)
{
    const size_t largest = 40 << 20;
    char *pinned = (char *)shmemx_space_calloc(SHMEMX_SPACE_PINNED, 1, 1 << 20), *private_memory;

    CHECK(pinned != nullptr);
    CUDA(cudaMalloc(&private_memory, largest + 64));
    CUDA(cudaMemset(private_memory, 0, largest + 64));
    clear_arena(job);
    for (const size_t bytes : {0, 1, 8, 100, 4096, 65536, 65537, 500001}) {
        enqueue_put_and_get(job, job.arena + 16, private_memory + 16, bytes);
        enqueue_put_and_get(job, job.arena + 3, private_memory + 7, bytes);
        enqueue_put_and_get(job, job.arena + 24, pinned + 8, bytes);
    }
    enqueue_put_and_get(job, job.arena + 16, private_memory + 16,
                        job.is_pinned ? 1 << 20 : largest);
    enqueue_put_and_get(job, job.arena + FIRST_GROWTH_BYTES - 1001, private_memory + 16, 2002);
    FINISH_KERNELS();
    CUDA(cudaFree(private_memory));
    shmem_free(pinned);
}

static void test_signals(const Job &job)
{
    const size_t counts[] = {0, 1, 512, 8192, 20000};
    uint64_t *signal = (uint64_t *)job.arena;
    long *recvbuf = (long *)job.arena + 2, *sendbuf = recvbuf + 100000;

    clear_arena(job);
    for (int round = 1; round <= job.rounds; round++) {
        const size_t count = counts[round % COUNT(counts)];
        const bool adds = round % 2;

        begin_round<<<1, 1, 0, stream>>>(job);
        LAUNCH(fill, (char *)sendbuf, count * sizeof(long), job.me);
        shmemx_long_put_signal_on_stream(recvbuf, sendbuf, count, signal, adds ? 1 : round,
                                         adds ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET, job.next,
                                         stream);
        shmemx_signal_wait_until_on_stream(signal, SHMEM_CMP_GE, round, stream);
        LAUNCH(consume, (char *)recvbuf, count * sizeof(long), job.previous);
        shmemx_barrier_all_on_stream(stream);
    }
    FINISH_KERNELS();
}

template <class T>
static std::vector<T> download(const T *array, size_t count)
{
    std::vector<T> values(count);

    CUDA(cudaStreamSynchronize(stream));
    CHECK(shmemx_memcpy(values.data(), array, count * sizeof(T)) == 0);
    return values;
}

static void test_elements_and_strides(const Job &job)
{
    short *mine = (short *)job.arena, *recvbuf = mine + 8, *back = mine + 24;
    long *wide = (long *)job.arena + 16;
    const short first = (short)(job.previous + 1), own = (short)(job.me + 1);

    clear_arena(job);
    shmemx_long_p_on_stream(wide, -job.me - (1L << 40), job.next, stream);
    shmemx_float_p_on_stream((float *)(wide + 1), 1.5F, job.next, stream);
    for (short i = 0; i < 6; i++)
        shmemx_short_p_on_stream(&mine[i], (short)(i == 0 ? own : 10 + i), job.me, stream);
    shmemx_short_ibput_on_stream(recvbuf, mine, 4, 3, 2, 2, job.next, stream);
    shmemx_quiet_on_stream(stream);
    shmemx_short_iget_on_stream(back, recvbuf, 1, 4, 2, job.next, stream);
    shmemx_barrier_all_on_stream(stream);
    CHECK(download(recvbuf, 8) == std::vector<short>({first, 11, 0, 0, 13, 14, 0, 0}));
    CHECK(download(back, 3) == std::vector<short>({own, 13, 0}));
    CHECK(download(wide, 2) == std::vector<long>({-job.previous - (1L << 40), 0x3fc00000}));
}

static void test_atomics(const Job &job)
{
    int *narrow = (int *)job.arena + 1, *narrow_old = narrow + 7;
    uint64_t *wide = (uint64_t *)job.arena + 16, *wide_old = wide + 1;
    double *real = (double *)job.arena + 32;
    const uint64_t high = uint64_t(1) << 40;

    clear_arena(job);
    shmemx_int_atomic_set_on_stream(narrow, -2, job.next, stream);
    shmemx_int_atomic_fetch_add_nbi_on_stream(&narrow_old[0], narrow, 5, job.next, stream);
    shmemx_int_atomic_inc_on_stream(narrow, job.next, stream);
    shmemx_int_atomic_compare_swap_nbi_on_stream(&narrow_old[1], narrow, 3, 9, job.next, stream);
    shmemx_int_atomic_compare_swap_nbi_on_stream(&narrow_old[2], narrow, 4, -7, job.next, stream);
    shmemx_uint64_atomic_or_on_stream(wide, high | 6, job.next, stream);
    shmemx_uint64_atomic_fetch_xor_nbi_on_stream(&wide_old[0], wide, 3, job.next, stream);
    shmemx_uint64_atomic_and_on_stream(wide, high | 1, job.next, stream);
    shmemx_uint64_atomic_swap_nbi_on_stream(&wide_old[1], wide, 8, job.next, stream);
    shmemx_double_atomic_add_on_stream(real, 0.5, 0, stream);
    shmemx_barrier_all_on_stream(stream);
    shmemx_double_atomic_fetch_nbi_on_stream(real + 1, real, 0, stream);
    shmemx_quiet_on_stream(stream);
    CHECK(download(narrow - 1, 3) == std::vector<int>({0, -7, 0}));
    CHECK(download(narrow_old, 4) == std::vector<int>({-2, 4, 4, 0}));
    CHECK(download(wide, 3) == std::vector<uint64_t>({8, high | 6, high | 1}));
    CHECK(download(real + 1, 1)[0] == 0.5 * job.npes);
}

static bool is_held()
{
    usleep(3000);
    return cudaStreamQuery(stream) == cudaErrorNotReady;
}

template <class T>
struct Comparison {
    int cmp;
    T value;
    std::vector<T> before; /* The wait holds its stream while the word goes through these. */
    T after;
};

template <class T, class Wait>
static void check_comparisons(const Job &job, Wait wait, const std::vector<Comparison<T>> &cases)
{
    T *word = (T *)job.arena;

    for (const Comparison<T> &each : cases) {
        for (size_t i = 0; i < each.before.size(); i++) {
            shmem_atomic_set(word, each.before[i], job.me);
            shmem_quiet();
            if (i == 0)
                wait(word, each.cmp, each.value, stream);
            CHECK(is_held());
        }
        shmem_atomic_set(word, each.after, job.me);
        CUDA(cudaStreamSynchronize(stream));
    }
}

/* Words far from the value, and words that fall, are the hard cases for memory operations. */
static void test_comparisons(const Job &job)
{
    const uint64_t top = uint64_t(1) << 63, wide = uint64_t(1) << 32;

    clear_arena(job);
    check_comparisons<uint64_t>(job, shmemx_signal_wait_until_on_stream,
                                {{SHMEM_CMP_EQ, wide + 5, {5}, wide + 5},
                                 {SHMEM_CMP_NE, 0, {0}, top},
                                 {SHMEM_CMP_NE, 5, {5}, 4},
                                 {SHMEM_CMP_GT, 5, {5}, 6},
                                 {SHMEM_CMP_GE, 5, {0, 4}, UINT64_MAX},
                                 {SHMEM_CMP_GE, 5, {4, 1, 4, 3}, 5},
                                 {SHMEM_CMP_GE, wide, {wide - 1}, wide},
                                 {SHMEM_CMP_GE, top + 9, {1}, top + 9},
                                 {SHMEM_CMP_GE, top - 1, {0}, UINT64_MAX},
                                 {SHMEM_CMP_LT, 5, {top + 9, UINT64_MAX}, 4},
                                 {SHMEM_CMP_LE, 5, {6}, 5}});
    check_comparisons<int>(job, shmemx_int_wait_until_on_stream,
                           {{SHMEM_CMP_GE, 1, {INT_MIN, 0, INT_MIN}, INT_MAX},
                            {SHMEM_CMP_GT, INT_MAX - 1, {-2, INT_MIN}, INT_MAX},
                            {SHMEM_CMP_GE, -5, {INT_MIN}, INT_MAX},
                            {SHMEM_CMP_LT, -5, {INT_MAX, -5}, INT_MIN}});
    check_comparisons<unsigned>(job, shmemx_uint_wait_until_on_stream,
                                {{SHMEM_CMP_GT, 9, {9}, UINT_MAX}});
    check_comparisons<long>(job, shmemx_long_wait_until_on_stream,
                            {{SHMEM_CMP_GE, 7, {LONG_MIN, -1}, LONG_MAX}});

    shmem_signal_set((uint64_t *)job.arena, UINT64_MAX, job.me);
    shmemx_signal_consume_on_stream((uint64_t *)job.arena, 5, stream);
    CHECK(download((uint64_t *)job.arena, 1)[0] == UINT64_MAX - 5);
}

/* The last of three puts ends each wait. */
static void test_typed_waits(const Job &job)
{
    int *ints = (int *)job.arena, *status = ints + 8, *values = ints + 16;
    short *narrow = (short *)(ints + 24);
    const int left_out[] = {0, 1, 0}, wanted[] = {-3, 99, -5};

    clear_arena(job);
    CHECK(shmemx_memcpy(status, left_out, sizeof left_out) == 0 &&
          shmemx_memcpy(values, wanted, sizeof wanted) == 0);
    for (int form = 0; form < 5; form++) {
        shmem_int_p(&ints[0], -3, job.me);
        shmem_int_p(&ints[1], form == 2 ? 0 : -1, job.me);
        shmem_int_p(&ints[2], form == 0 ? -6 : 0, job.me);
        if (form == 0)
            shmemx_int_wait_until_on_stream(&ints[2], SHMEM_CMP_GT, -6, stream);
        else if (form < 3)
            shmemx_int_wait_until_all_on_stream(ints, 3, form == 2 ? status : nullptr, SHMEM_CMP_NE,
                                                0, stream);
        else if (form == 3)
            shmemx_int_wait_until_all_vector_on_stream(ints, 3, status, SHMEM_CMP_EQ, values,
                                                       stream);
        else
            shmemx_short_wait_until_on_stream(narrow, SHMEM_CMP_LT, 0, stream);
        CHECK(is_held());
        shmem_int_p(form < 4 ? &ints[2] : (int *)narrow, -5, job.me);
        CUDA(cudaStreamSynchronize(stream));
    }
}

/* The stream that waited first is let go last, and only once the other has run. */
static void test_reverse_order(const Job &job)
{
    uint64_t *signals = (uint64_t *)job.arena;
    cudaStream_t second;

    CUDA(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    clear_arena(job);
    shmemx_signal_consume_on_stream(&signals[0], 2, stream);
    shmemx_signal_wait_until_on_stream(&signals[1], SHMEM_CMP_GE, 1, second);
    shmem_signal_set(&signals[0], 1, job.next);
    shmem_signal_set(&signals[1], 1, job.next);
    CUDA(cudaStreamSynchronize(second));
    CHECK(is_held());
    shmem_barrier_all();
    shmem_signal_set(&signals[0], 5, job.next);
    CHECK(download(signals, 1)[0] == 3);
    CUDA(cudaStreamDestroy(second));
}

/* Many calls queued behind a wait must not keep another stream from satisfying it. */
static void test_two_streams(const Job &job)
{
    uint64_t *signals = (uint64_t *)job.arena;
    cudaStream_t other;

    CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    clear_arena(job);
    shmemx_signal_wait_until_on_stream(&signals[0], SHMEM_CMP_EQ, 1, stream);
    for (int i = 0; i < 200; i++)
        shmemx_putmem_signal_on_stream(nullptr, nullptr, 0, &signals[1], 1, SHMEM_SIGNAL_ADD,
                                       job.me, stream);
    usleep(3000);
    CHECK(shmem_signal_fetch(&signals[1]) == 0);
    shmem_barrier_all();
    shmemx_putmem_signal_on_stream(nullptr, nullptr, 0, &signals[0], 1, SHMEM_SIGNAL_SET, job.next,
                                   other);
    FINISH_KERNELS();
    CHECK(shmem_signal_fetch(&signals[1]) == 200);
    CUDA(cudaStreamDestroy(other));
}

/* At the end PE 0 makes the calls itself, while the others still replay them. */
static void test_graph(const Job &job)
{
    uint64_t *signal = (uint64_t *)job.arena;
    char *recvbuf = job.arena + 64, *sendbuf = job.arena + (1 << 20);
    long *counter = (long *)job.arena + 2;

    clear_arena(job);

    const auto enqueue = [&] {
        enqueue_put_and_get(job, recvbuf, sendbuf, 100000);
        LAUNCH(fill, sendbuf, 1000, job.me);
        shmemx_char_iput_on_stream(recvbuf, sendbuf, 2, 2, 500, job.next, stream);
        shmemx_char_iput_on_stream(recvbuf + 1, sendbuf + 1, 2, 2, 250, job.next, stream);
        shmemx_putmem_signal_on_stream(recvbuf + 500, sendbuf + 500, 500, signal, 3,
                                       SHMEM_SIGNAL_ADD, job.next, stream);
        shmemx_signal_consume_on_stream(signal, 3, stream);
        LAUNCH(consume, recvbuf, 1000, job.previous);
        LAUNCH(consume, sendbuf, 1000, job.me);
        shmemx_long_atomic_inc_on_stream(counter, job.next, stream);
        shmemx_signal_set_on_stream(signal + 1, 1, job.next, stream);
        shmemx_signal_wait_until_on_stream(signal + 1, SHMEM_CMP_EQ, 1, stream);
        shmemx_uint64_p_on_stream(signal + 1, 0, job.me, stream);
        shmemx_sync_all_on_stream(stream);
    };
    cudaGraphExec_t graph = instantiate(capture(stream, enqueue));
    for (int round = 0; round < job.rounds + 3; round++) {
        if (round >= job.rounds && job.me == 0)
            enqueue();
        else
            CUDA(cudaGraphLaunch(graph, stream));
    }
    FINISH_KERNELS();
    CHECK(download(counter, 1)[0] == job.rounds + 3 && download(signal, 1)[0] == 0);
    CUDA(cudaGraphExecDestroy(graph));
}

/* A graph shows what the calls enqueue. */
static void test_waits_need_no_kernel(const Job &job)
{
    cudaGraphNode_t nodes[8];
    size_t count = COUNT(nodes);
    cudaGraph_t graph = capture(stream, [&] {
        shmemx_barrier_all_on_stream(stream);
        shmemx_signal_wait_until_on_stream((uint64_t *)job.arena, SHMEM_CMP_GT, 7, stream);
        shmemx_int_wait_until_all_on_stream((int *)job.arena, 3, nullptr, SHMEM_CMP_NE, 0, stream);
    });

    CUDA(cudaGraphGetNodes(graph, nodes, &count));
    size_t kernels = 0;
    for (size_t i = 0; i < count; i++) {
        cudaKernelNodeParams kernel;

        kernels += cudaGraphKernelNodeGetParams(nodes[i], &kernel) != cudaErrorInvalidValue;
    }
    /* Between unmapped GPUs, a kernel that does not wait posts the barrier to the host fallback. */
    CHECK(kernels == !(job.has_one_node && maps_gpu_of(job.next)) && count == 3 + kernels);
    (void)cudaGetLastError();
    CUDA(cudaGraphDestroy(graph));
}

static void test_loads_and_stores(const Job &job)
{
    test_transfers(job);
    test_elements_and_strides(job);
    test_signals(job);
    test_atomics(job);
    if (launches_overlap()) {
        test_comparisons(job);
        test_typed_waits(job);
    }
}

int main(int argc, char **argv)
{
    const Job job = start_job(argc, argv);

    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    test_loads_and_stores(job);
    test_loads_and_stores(in_pinned_memory(job));
    if (launches_overlap()) {
        test_reverse_order(job);
        test_two_streams(job);
    }
    test_graph(job);
    if (getenv("EXPECT_MEMOPS"))
        test_waits_need_no_kernel(job);

    stream = nullptr;
    test_signals(job);
    shmem_finalize();
    return 0;
}
